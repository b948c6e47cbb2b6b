// A gather from a small source, as the op of a `transform` over the indices.
#pragma once

#include <warpmem/block/table.cuh>
#include <warpmem/detail/move/kernels.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T, class Index>
struct staged_lookup {
  static constexpr size_t capacity =
      min<size_t>(move_tuning::max_staged_source / bit_ceil(sizeof(T)), sizeof(Index) == 1 ? 256 : ~size_t{0});
  using source_table = table<T, capacity, 1, placement::shared>;
  using storage = typename source_table::storage;

  struct ready {
    source_table entries;
    unsigned count;

    WARPMEM_DEVICE T operator()(Index index) const {
      require_index<move_kind::gather>(to_index(index) < count);
      return entries(static_cast<unsigned>(index));
    }
  };

  const T* source;
  unsigned count;  // at most `capacity`

  WARPMEM_DEVICE ready stage(const cooperative_groups::thread_block&, storage& shared) const {
    return {partial_table::stage<source_table>(shared, source, count), count};
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
