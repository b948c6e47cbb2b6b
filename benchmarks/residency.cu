// Recipes for keeping reused data in L2, each timed as a whole sequence of launches from a cold cache.
#include <chrono>

#include <warpmem/warpmem.cuh>

#include "harness.cuh"

namespace bench {
namespace {

namespace cg = cooperative_groups;
using persisting = cuda::access_property::persisting;
using normal = cuda::access_property::normal;
using warpmem::read_once;

// What a recipe holds for the length of a run, set up outside the timing.
using scope = std::shared_ptr<void>;

struct recipe {
  std::string name;
  std::function<void()> run;
  std::function<scope()> enter = {};
};

// The toolkit's way: a window on the first `most` bytes, and a set-aside to fit.
scope window(span<const char> range, size_t most) {
  size_t earlier = 0;
  const size_t bytes = std::min(range.size(), most);
  check(cudaDeviceGetLimit(&earlier, cudaLimitPersistingL2CacheSize));
  check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize,
                           std::min<size_t>(bytes, support::device_properties().persistingL2CacheMaxSize)));
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {const_cast<char*>(range.data()), bytes, 1.0f, cudaAccessPropertyPersisting,
                              cudaAccessPropertyNormal};
  check(cudaStreamSetAttribute(stream(), cudaStreamAttributeAccessPolicyWindow, &value));
  return {nullptr, [earlier](void*) {
            const cudaStreamAttrValue none{};
            cudaStreamSetAttribute(stream(), cudaStreamAttributeAccessPolicyWindow, &none);
            cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, earlier);
          }};
}

// Adds the recipes that wrap unchanged launches, plain and marked.
void add_windows(std::vector<recipe>& recipes, span<const char> range, const std::function<void()>& plain,
                 const std::function<void()>& marked) {
  const size_t l2 = support::device_properties().l2CacheSize;
  const auto pin = [=] { return std::make_shared<warpmem::l2_pin>(range, stream()); };
  recipes.push_back({"whole window", plain, [=] { return window(range, SIZE_MAX); }});
  recipes.push_back({"third of L2", plain, [=] { return window(range, l2 / 3); }});
  recipes.push_back({"read_once", marked});
  recipes.push_back({"l2_pin", plain, pin});
  recipes.push_back({"l2_pin + read_once", marked, pin});
}

__global__ void next_recipe() {}

// For explain/accuracy/accuracy.py, which adds up the predicted times of the launches that follow each `next_recipe`.
void launch_once(const std::string& job, const std::vector<recipe>& recipes) {
  std::vector<char> evicting(size_t{2} * support::device_properties().l2CacheSize);
  result launched{job, 0, "", {}};
  for (const recipe& each : recipes) {
    const scope held = each.enter ? each.enter() : nullptr;
    check(cudaCtxResetPersistingL2Cache());
    check(cudaMemcpy(evicting.data(), buffer_start(buffer::extra), evicting.size(), cudaMemcpyDeviceToHost));
    next_recipe<<<1, 1, 0, stream()>>>();
    each.run();
    launched.seconds.emplace_back(each.name, 0);
  }
  record(launched);
}

// `output` starts from the same bytes for every run.
void compare_cold(const std::string& job, span<char> output, const std::vector<recipe>& recipes) {
  if (support::emulated()) return launch_once(job, recipes);
  result measured{job, 0, "", {}};
  unsigned long long expected = 0;
  const auto chill = [&] {
    check(cudaStreamSynchronize(stream()));
    check(cudaCtxResetPersistingL2Cache());
    check(cudaMemsetAsync(output.data(), 1, output.size(), stream()));
    // Reading evicts without leaving dirty lines for the timed work to write back. It also lets the host run ahead.
    generate(array<unsigned>(buffer::extra, 1 << 18, 1 << 29),
             [from = array<const uint4>(buffer::extra, 1 << 24)] __device__(size_t i) {
               unsigned sum = 0;
               for (; i < from.size(); i += 1 << 18) sum += from[i].x;
               return sum;
             });
  };
  for (const recipe& each : recipes) {
    const scope held = each.enter ? each.enter() : nullptr;
    measured.seconds.emplace_back(each.name, support::median_seconds(each.run, 15, stream(), chill));
    const unsigned long long found = digest(output);
    if (&each == recipes.data()) expected = found;
    if (found != expected) throw std::runtime_error(job + ": " + each.name + " gives a different result");
  }
  record(measured);
}

struct update {
  __device__ unsigned operator()(unsigned a, unsigned x, unsigned b) const { return a * x + b; }
};

struct update_three {
  __device__ auto operator()(unsigned a, unsigned b, unsigned x, unsigned y, unsigned z) const {
    return warpmem::tuple{a * x + b, a * y + b, a * z + b};
  }
};

// The first and last update, with pinning or unpinning of the block's own lines fused in.
template <class Property>
__global__ void update_and_mark(const uint4* a, const uint4* b, uint4* x) {
  const size_t i = thread_index(), first = i - threadIdx.x;
  const uint4 p = a[i], q = b[i], v = x[i];
  x[i] = {p.x * v.x + q.x, p.y * v.y + q.y, p.z * v.z + q.z, p.w * v.w + q.w};
  warpmem::apply_access_property(cg::this_thread_block(), a + first, blockDim.x * sizeof(uint4), Property{});
  warpmem::apply_access_property(cg::this_thread_block(), b + first, blockDim.x * sizeof(uint4), Property{});
}

void update_job(size_t vectors, size_t mib) {
  const std::string job = "residency/" + std::to_string(vectors) + " vectors, " + std::to_string(mib) + " MiB";
  if (!wanted(job)) return;
  const size_t count = (mib << 20) / 8;
  const auto both = array<const unsigned>(buffer::in, 2 * count);
  const auto a = both.first(count), b = both.last(count);
  const auto x = [=](size_t v) { return array<unsigned>(buffer::out, count, v * count * 4); };
  const auto updates = [=](size_t from, size_t to) {
    for (size_t v = from; v < to; ++v) check(warpmem::transform(warpmem::tuple{a, x(v), b}, x(v), update{}, stream()));
  };
  const auto fused = [=](auto kernel, size_t v) {
    kernel<<<count / 1024, 256, 0, stream()>>>(reinterpret_cast<const uint4*>(a.data()),
                                               reinterpret_cast<const uint4*>(b.data()),
                                               reinterpret_cast<uint4*>(x(v).data()));
  };
  const auto plain = [=] { updates(0, vectors); };
  std::vector<recipe> recipes{{"no hint", plain},
                              {"pin kernels",
                               [=] {
                                 check(warpmem::pin(both, stream()));
                                 plain();
                                 check(warpmem::unpin(both, stream()));
                               }},
                              {"fused pins", [=] {
                                 fused(update_and_mark<persisting>, 0);
                                 updates(1, vectors - 1);
                                 fused(update_and_mark<normal>, vectors - 1);
                               }}};
  add_windows(recipes, bytes_of(both), plain, [=] {
    for (size_t v = 0; v < vectors; ++v) {
      check(warpmem::transform(warpmem::tuple{a, read_once(x(v)), b}, read_once(x(v)), update{}, stream()));
    }
  });
  if (vectors == 3) {
    recipes.push_back({"one transform", [=] {
                         check(warpmem::transform(warpmem::tuple{a, b, x(0), x(1), x(2)},
                                                  warpmem::tuple{x(0), x(1), x(2)}, update_three{}, stream()));
                       }});
  }
  compare_cold(job, array<char>(buffer::out, vectors * count * 4), recipes);
}

struct probe {
  span<const unsigned> table;
  __device__ unsigned operator()(unsigned key) const { return table[__umulhi(key * 2654435761u, table.size())]; }
};

void probe_job(size_t mib) {
  const std::string job = "residency/hot table, " + std::to_string(mib) + " MiB";
  if (!wanted(job)) return;
  const size_t passes = 8, count = std::min<size_t>(settings().bytes / 2, 256 << 20) / 4 / passes;
  const auto table = array<const unsigned>(buffer::in, mib << 18, passes * count * 4);
  // On a GPU the harness has filled the buffer.
  if (support::emulated())
    generate(array<unsigned>(buffer::in, passes * count),
             [] __device__(size_t i) { return static_cast<unsigned>(mix(i + 1)); });
  const auto run = [=](auto mark) {
    return [=] {
      for (size_t pass = 0; pass < passes; ++pass) {
        check(warpmem::transform(mark(array<const unsigned>(buffer::in, count, pass * count * 4)),
                                 mark(array<unsigned>(buffer::out, count, pass * count * 4)), probe{table}, stream()));
      }
    };
  };
  const auto plain = run([](auto keys) { return keys; });
  std::vector<recipe> recipes{{"no hint", plain}};
  add_windows(recipes, bytes_of(table), plain, run([](auto keys) { return read_once(keys); }));
  compare_cold(job, array<char>(buffer::out, passes * count * 4), recipes);
}

// What a pin costs on the host, and whether it leaves anything behind.
void cost_job() {
  if (!wanted("residency/cost") || support::emulated()) return;
  const auto in = array<const char>(buffer::in, settings().bytes);
  const auto copy = [&] { check(warpmem::copy(in, array<char>(buffer::out, in.size()), stream())); };
  const auto host_seconds = [](const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const double before = support::median_seconds(copy, 9, stream());
  warpmem::l2_pin pin;
  const double acquire = host_seconds([&] { pin = warpmem::l2_pin(in, stream()); });
  const double during = support::median_seconds(copy, 9, stream());
  const double release = host_seconds([&] { check(pin.release()); });
  record({"residency/cost",
          0,
          "",
          {{"acquire", acquire},
           {"release", release},
           {"copy before", before},
           {"copy while pinned", during},
           {"copy after", support::median_seconds(copy, 9, stream())}}});
}

const suite jobs(50, [] {
  if (support::device_properties().persistingL2CacheMaxSize == 0) {
    if (wanted("residency/")) std::printf("residency: skipped, since this device has no L2 set-aside\n");
    return;
  }
  for (const size_t vectors : {3, 16}) {
    for (const size_t mib : {8, 16, 24, 32, 48, 64}) update_job(vectors, mib);
  }
  for (const size_t mib : {8, 20, 32, 48}) probe_job(mib);
  cost_job();
});

}  // namespace
}  // namespace bench
