// copy between byte offsets, and gather and scatter by a random permutation.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

#include "record.cuh"

namespace bench {
namespace {

// A Feistel network permutes a power of four, and walking its cycles narrows that to `count`.
span<const unsigned> permutation(size_t count) {
  int half = 1;
  while (size_t{1} << 2 * half < count) ++half;
  return generate(array<unsigned>(buffer::extra, count), [=] __device__(size_t i) {
    const size_t mask = (size_t{1} << half) - 1;
    do {
      for (size_t round = 1; round <= 4; ++round)
        i = (i & mask) << half | ((i >> half ^ mix((i & mask) * 8 + round)) & mask);
    } while (i >= count);
    return static_cast<unsigned>(i);
  });
}

template <class T>
__global__ void plain_move(span<const T> in, span<const unsigned> indices, span<T> out, bool gather) {
  const size_t i = thread_index();
  if (i < in.size()) out[gather ? i : indices[i]] = in[gather ? indices[i] : i];
}

template <int Size>
void indexed_job(bool gather) {
  using T = record_of<Size>;
  const std::string job = (gather ? "gather/" : "scatter/") + std::to_string(Size);
  if (!wanted(job)) return;
  const size_t count = settings().bytes / Size;
  const auto in = array<const T>(buffer::in, count);
  const auto out = array<T>(buffer::out, count);
  const auto indices = permutation(count);
  const auto rows = warpmem::uniform(bytes_of(in), Size);
  const auto out_bytes = array<char>(buffer::out, count * Size);
  const auto thrust_move = [=] {
    const auto policy = thrust::cuda::par_nosync.on(stream());
    if (gather) {
      thrust::gather(policy, indices.data(), indices.data() + count, in.data(), out.data());
    } else {
      thrust::scatter(policy, in.data(), in.data() + count, indices.data(), out.data());
    }
  };
  std::vector<contender> contenders{
      {"plain", [=] { plain_move<<<blocks_for(count), 256, 0, stream()>>>(in, indices, out, gather); }},
      {"Thrust", thrust_move},
      {"warpmem",
       [=] {
         check(gather ? warpmem::gather(in, indices, out, stream()) : warpmem::scatter(in, indices, out, stream()));
       }},
      {"as rows", [=] {
         check(gather ? warpmem::gather(rows, indices, out_bytes, stream())
                      : warpmem::scatter(rows, indices, out_bytes, stream()));
       }}};
  if (!gather) contenders.push_back({"with scratch", with_scratch(warpmem::scatter, in, indices, out)});
  compare(job, count * (2.0 * Size + 4), bytes_of(out), contenders);
}

// Passes would only slow this down, and must not be chosen.
template <int Size>
void ordered_scatter_job() {
  using T = record_of<Size>;
  const std::string job = "scatter in order/" + std::to_string(Size);
  if (!wanted(job)) return;
  const size_t count = settings().bytes / Size;
  const auto in = array<const T>(buffer::in, count);
  const auto out = array<T>(buffer::out, count);
  const auto indices =
      generate(array<unsigned>(buffer::extra, count), [] __device__(size_t i) { return static_cast<unsigned>(i); });
  compare(job, count * (2.0 * Size + 4), bytes_of(out),
          {{"plain", [=] { plain_move<T><<<blocks_for(count), 256, 0, stream()>>>(in, indices, out, false); }},
           {"warpmem", [=] { check(warpmem::scatter(in, indices, out, stream())); }},
           {"with scratch", with_scratch(warpmem::scatter, in, indices, out)}});
}

template <int... Sizes>
void indexed_jobs(bool gather) {
  (indexed_job<Sizes>(gather), ...);
}

template <class T>
__global__ void plain_palette(span<const T> palette, span<const unsigned char> indices, span<T> out) {
  if (thread_index() < out.size()) out[thread_index()] = palette[indices[thread_index()]];
}

template <int Size>
void palette_job() {
  using T = record_of<Size>;
  const size_t count = settings().bytes / Size;
  const auto palette = array<const T>(buffer::in, 256);
  const auto indices = array<const unsigned char>(buffer::in, count);
  const auto out = array<T>(buffer::out, count);
  compare("palette/" + std::to_string(Size), count * (Size + 1.0), bytes_of(out),
          {{"plain", [=] { plain_palette<<<blocks_for(count), 256, 0, stream()>>>(palette, indices, out); }},
           {"warpmem", [=] { check(warpmem::gather(palette, indices, out, stream())); }}});
}

void copy_job(size_t from, size_t to) {
  const auto in = array<const char>(buffer::in, settings().bytes, from);
  const auto out = array<char>(buffer::out, settings().bytes, to);
  compare("copy/from " + std::to_string(from) + " to " + std::to_string(to), 2.0 * in.size(), out,
          {{"cudaMemcpyAsync",
            [=] { check(cudaMemcpyAsync(out.data(), in.data(), in.size(), cudaMemcpyDeviceToDevice, stream())); }},
           {"warpmem", [=] { check(warpmem::copy(in, out, stream())); }}});
}

const suite jobs(20, [] {
  copy_job(0, 0);
  copy_job(1, 3);
  copy_job(0, 7);
  copy_job(13, 0);
  copy_job(16, 80);
  for (const bool gather : {true, false}) indexed_jobs<12, 24, 36, 50, 64, 100, 128, 192, 236, 512>(gather);
  indexed_job<4>(false);
  ordered_scatter_job<12>();
  ordered_scatter_job<100>();
  palette_job<1>();
  palette_job<3>();
  palette_job<4>();
});

}  // namespace
}  // namespace bench
