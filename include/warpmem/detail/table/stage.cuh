// The optional `storage` and `stage` of an op or step that keeps a table on chip.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Op, class = void>
inline constexpr size_t stage_bytes = 0;
template <class Op>
inline constexpr size_t stage_bytes<Op, cuda::std::void_t<typename Op::storage>> =
    round_up(sizeof(typename Op::storage), 128);

// All of a block's dynamic shared memory. A staged table comes first.
WARPMEM_DEVICE char* dynamic_shared() {
  extern __shared__ __align__(128) char warpmem_dynamic_shared[];
  return warpmem_dynamic_shared;
}

// Stages `op`'s table, if it has one, and returns what to call: whatever `stage` returned, or else `op` as `stage` left
// it. The whole block must call this.
template <class Op>
WARPMEM_DEVICE auto staged(Op op) {
  if constexpr (stage_bytes<Op> == 0) {
    return op;
  } else {
    auto block = cooperative_groups::this_thread_block();
    auto& storage = *reinterpret_cast<typename Op::storage*>(dynamic_shared());
    if constexpr (cuda::std::is_void_v<decltype(op.stage(block, storage))>) {
      op.stage(block, storage);
      __syncthreads();
      return op;
    } else {
      auto ready = op.stage(block, storage);
      __syncthreads();
      return ready;
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
