// Sums over the threads of a block.
#pragma once

#include <warpmem/detail/memory/warp.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T>
struct block_sums {
  T before, total;  // over the threads before the caller, and over all
};

// The whole block of `Threads` calls this, and synchronises between two calls.
template <unsigned Threads, class T>
WARPMEM_DEVICE block_sums<T> block_sum(T value) {
  constexpr unsigned warps = Threads / 32;
  __shared__ T by_warp[warps];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const T in_warp = warp_inclusive_sum(lane, value);
  if (lane == 31) by_warp[warp] = in_warp;
  __syncthreads();
  block_sums<T> sums{in_warp - value, 0};
#pragma unroll
  for (unsigned other = 0; other < warps; ++other) {
    sums.before += other < warp ? by_warp[other] : 0;
    sums.total += by_warp[other];
  }
  return sums;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
