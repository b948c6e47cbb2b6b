// The warp that a collective runs on.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The group argument of a warp collective: cooperative_groups::tiled_partition<32>(block).
template <class Parent>
using warp_tile = cooperative_groups::thread_block_tile<32, Parent>;

// The caller's warp, which is short if it is the last of a block whose size is no multiple of 32.
WARPMEM_DEVICE thread_group this_warp() {
  const thread_group block = this_block();
  return {block.rank % 32, min(32u, block.size - block.rank / 32 * 32)};
}

inline constexpr unsigned all_lanes = 0xffffffff;

WARPMEM_DEVICE unsigned lane_mask(thread_group warp) { return all_lanes >> (32 - warp.size); }

// `group` is one full warp, or else the whole block.
WARPMEM_DEVICE void synchronise(thread_group group) {
  if (group.size == 32) {
    __syncwarp();
  } else {
    __syncthreads();
  }
}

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
