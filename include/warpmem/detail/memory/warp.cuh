// The caller's warp, and reductions across it.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The caller's warp, which is short if it is the last of a block whose size is no multiple of 32.
WARPMEM_DEVICE thread_group this_warp() {
  const thread_group block = this_block();
  return {block.rank % 32, min(32u, block.size - block.rank / 32 * 32)};
}

inline constexpr unsigned all_lanes = 0xffffffff;

WARPMEM_DEVICE unsigned lane_mask(thread_group warp) { return all_lanes >> (32 - warp.size); }

// How many lanes of a full warp come before the first for which `holds` is true.
WARPMEM_DEVICE unsigned lanes_before_first(bool holds) { return __clz(__brev(__ballot_sync(all_lanes, holds))); }

// The sum of `value` over the lanes of a full warp, up to and including the caller.
template <class T>
WARPMEM_DEVICE T warp_inclusive_sum(unsigned lane, T value) {
#pragma unroll
  for (unsigned reach = 1; reach < 32; reach *= 2) {
    const T before = __shfl_up_sync(all_lanes, value, reach);
    if (lane >= reach) value += before;
  }
  return value;
}

// The sum of `value` over the lanes of a full warp.
template <class T>
WARPMEM_DEVICE T warp_sum(T value) {
#pragma unroll
  for (unsigned reach = 1; reach < 32; reach *= 2) value += __shfl_xor_sync(all_lanes, value, reach);
  return value;
}

#if WARPMEM_ARCH >= 800
WARPMEM_DEVICE unsigned warp_sum(unsigned value) { return __reduce_add_sync(all_lanes, value); }
#endif

// The largest of the lanes' values.
WARPMEM_DEVICE unsigned warp_max(unsigned mask, unsigned value) {
#if WARPMEM_ARCH >= 800
  return __reduce_max_sync(mask, value);
#else
  // A butterfly of shuffles would read lanes that a short warp lacks.
  for (unsigned largest = 0;;) {
    const unsigned above = __ballot_sync(mask, value > largest);
    if (above == 0) return largest;
    largest = __shfl_sync(mask, value, __ffs(above) - 1);
  }
#endif
}

}  // namespace detail
WARPMEM_NAMESPACE_END
