// A counting sort of rows by length, so that the lanes of a warp end their rows at about the same time.
#pragma once

#include <warpmem/detail/memory/warp.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

inline constexpr unsigned length_classes = 32, most_sorted_per_thread = 4;
inline constexpr unsigned least_sorted_mean = 36;  // bytes; on shorter rows, sorting costs more than it saves

// Fills `order` with the rows below `count`, longest first. Rows of one class may come in any order. The whole of a
// full warp or block calls this, with `counts` zeroed and synchronised, and leaves synchronised.
template <class Class>
WARPMEM_DEVICE void sort_rows(thread_group group, unsigned* counts, unsigned short* order, unsigned count,
                              Class length_class) {
  unsigned places[most_sorted_per_thread];  // each row's bin, and its place within it
#pragma unroll
  for (unsigned i = 0; i < most_sorted_per_thread; ++i) {
    const unsigned row = i * group.size + group.rank;
    places[i] = 0;
    if (row < count) {
      const unsigned bin = length_classes - 1 - min(length_class(row), length_classes - 1);
      places[i] = bin + length_classes * atomicAdd(&counts[bin], 1);
    }
  }
  synchronise(group);
  const unsigned lane = group.rank % 32, own = counts[lane];
  unsigned through = own;
#pragma unroll
  for (unsigned reach = 1; reach < 32; reach *= 2) {
    const unsigned before = __shfl_up_sync(all_lanes, through, reach);
    if (lane >= reach) through += before;
  }
#pragma unroll
  for (unsigned i = 0; i < most_sorted_per_thread; ++i) {
    if (i * group.size >= count) break;
    const unsigned row = i * group.size + group.rank;
    const unsigned first = __shfl_sync(all_lanes, through - own, places[i] % length_classes);
    // warpmem: allow(bank-conflict)
    if (row < count) order[first + places[i] / length_classes] = static_cast<unsigned short>(row);
  }
  synchronise(group);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
