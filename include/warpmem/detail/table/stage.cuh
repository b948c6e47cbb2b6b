// The optional `storage` and `stage` of an op or step that keeps a table on chip.
#pragma once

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

// Gives the block that `stage` takes. Cooperative groups are slow to parse, so only stage_block.cuh defines it.
template <class Storage, class = void>
struct stage_block {
  static_assert(sizeof(Storage) == 0, "an op that stages a table needs #include <warpmem/block/table.cuh>");
  static WARPMEM_DEVICE int get();
};

template <class Op, class Storage = typename Op::storage>
using stage_result = decltype(cuda::std::declval<Op&>().stage(
    cuda::std::declval<decltype(stage_block<Storage>::get())&>(), cuda::std::declval<Storage&>()));

// What a kernel holds its op as, for as long as it runs, because what `stage` makes may point into the op. The
// kernel's `__grid_constant__` parameter serves where nothing changes it, so a constant table stays in constant memory.
template <class Op, class = void>
struct held_op {
  using type = Op;
};
template <class Op>
struct held_op<Op, cuda::std::enable_if_t<!cuda::std::is_void_v<stage_result<const Op>>>> {
  using type = const Op&;
};
template <class Op>
using held = typename held_op<Op>::type;

// Stages the table of a held op, if it has one, and returns what to call: whatever `stage` returned, or else a
// reference to the op. The whole block must call this.
template <class Op>
WARPMEM_DEVICE decltype(auto) staged(Op& op, char* memory = dynamic_shared()) {
  if constexpr (stage_bytes<Op> == 0) {
    return (op);
  } else {
    auto block = stage_block<typename Op::storage>::get();
    auto& storage = *reinterpret_cast<typename Op::storage*>(memory);
    if constexpr (cuda::std::is_void_v<stage_result<Op>>) {
      op.stage(block, storage);
      __syncthreads();
      return (op);
    } else {
      auto ready = op.stage(block, storage);
      __syncthreads();
      return ready;
    }
  }
}

// The type of what `staged` gives to call.
template <class Op>
using staged_type =
    cuda::std::remove_reference_t<decltype(staged(cuda::std::declval<cuda::std::remove_reference_t<held<Op>>&>()))>;

}  // namespace detail
WARPMEM_NAMESPACE_END
