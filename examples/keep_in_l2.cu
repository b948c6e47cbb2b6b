// Two jobs with reused data: three updates x = a * x + b, and a hot table probed by a stream of keys.
#include <numeric>

#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using warpmem::span;
using warpmem::tuple;

struct update {
  __host__ __device__ unsigned operator()(unsigned a, unsigned x, unsigned b) const { return a * x + b; }
};

struct update_three {
  __device__ auto operator()(unsigned a, unsigned b, unsigned x, unsigned y, unsigned z) const {
    return tuple{a * x + b, a * y + b, a * z + b};
  }
};

struct probe {
  span<const unsigned> table;
  __host__ __device__ unsigned operator()(unsigned key) const {
    return table[std::uint64_t{key * 2654435761u} * table.size() >> 32];
  }
};

// Runs `work` on `data` once to check it, and then times it with whatever L2 then holds.
void report(const char* name, const support::device_array<unsigned>& data, const std::vector<unsigned>& start,
            const std::vector<unsigned>& expected, const std::function<void()>& work) {
  support::check(cudaMemcpy(data.data(), start.data(), data.span().size_bytes(), cudaMemcpyHostToDevice));
  work();
  if (data.to_host() != expected) throw std::runtime_error(std::string(name) + " differs from the CPU");
  std::printf("%s: matches the CPU", name);
  if (!support::emulated()) std::printf("; %.0f us", support::median_seconds(work) * 1e6);
  std::printf("\n");
}

std::vector<unsigned> ramp(size_t count, unsigned first) {
  std::vector<unsigned> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void three_updates(size_t n) {
  const std::vector<unsigned> coefficients = ramp(2 * n, 3), start = ramp(3 * n, 11);
  std::vector<unsigned> expected(3 * n);
  for (size_t i = 0; i < 3 * n; ++i) expected[i] = update{}(coefficients[i % n], start[i], coefficients[n + i % n]);
  const support::device_array<unsigned> a_and_b(coefficients), vectors(3 * n);
  const auto a = a_and_b.span().first(n), b = a_and_b.span().last(n);
  const auto x = vectors.span().first(n), y = vectors.span().subspan(n, n), z = vectors.span().last(n);
  const auto one_by_one = [&] {
    for (const auto& v : {x, y, z}) support::check(warpmem::transform(tuple{a, v, b}, v, update{}));
  };
  report("three updates, no hint", vectors, start, expected, one_by_one);
  {
    // [pin]
    const warpmem::l2_pin pin(a_and_b.span());  // holds for the default stream until the end of this scope
    if (pin.pinned_bytes() == 0) std::printf("not pinned: %s\n", pin.reason());
    // [pin]
    report("three updates, l2_pin", vectors, start, expected, one_by_one);
  }
  report("three updates, one transform", vectors, start, expected, [&] {
    // [fused]
    support::check(warpmem::transform(tuple{a, b, x, y, z}, tuple{x, y, z}, update_three{}));
    // [fused]
  });
}

void hot_table(size_t entries) {
  const std::vector<unsigned> values = ramp(entries, 5), start = ramp(8 * entries, 1);
  std::vector<unsigned> expected(start.size());
  std::transform(start.begin(), start.end(), expected.begin(), probe{warpmem::as_span(values)});
  const support::device_array<unsigned> table(values), keys(start), found(start.size());
  const probe op{table.span()};
  report("hot table, no hint", found, start, expected,
         [&] { support::check(warpmem::transform(keys.span(), found.span(), op)); });
  const warpmem::l2_pin pin(table.span());
  report("hot table, l2_pin and read_once", found, start, expected, [&] {
    // [marks]
    support::check(warpmem::transform(warpmem::read_once(keys.span()), warpmem::read_once(found.span()), op));
    // [marks]
  });
}

void keep_in_l2(const support::arguments&) {
  support::repeats_for(0);
  // Two fifths of L2 are reused.
  const size_t words = support::emulated() ? 20002 : support::device_properties().l2CacheSize / 10;
  three_updates(words / 2);
  hot_table(words);
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 0, "", keep_in_l2); }
