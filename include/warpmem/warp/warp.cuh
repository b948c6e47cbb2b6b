// The warp that a collective runs on.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/config.cuh>

namespace warpmem::detail {

// The group argument of a warp collective: cooperative_groups::tiled_partition<32>(block).
template <class Parent>
using warp_tile = cooperative_groups::thread_block_tile<32, Parent>;

// The caller's warp, which is short if it is the last of a block whose size is no multiple of 32.
WARPMEM_DEVICE team warp_team() {
  const team block = block_team();
  return {block.rank % 32, least(32u, block.size - block.rank / 32 * 32)};
}

WARPMEM_DEVICE unsigned lane_mask(team warp) { return 0xffffffffu >> (32 - warp.size); }

}  // namespace warpmem::detail
