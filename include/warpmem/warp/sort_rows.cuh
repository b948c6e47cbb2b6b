// A warp's counting sort of rows by length, so that the lanes of a batch end at about the same time.
#pragma once

#include <warpmem/detail/config.cuh>

namespace warpmem::detail {

inline constexpr unsigned most_sorted_rows = 256;

struct row_order {
  unsigned counts[32];
  unsigned char rows[most_sorted_rows];  // longest first
};

// A full warp calls this. `length_class(row)` is below 32. Rows of one class may come in any order.
template <class Class>
WARPMEM_DEVICE void sort_rows(row_order& order, unsigned lane, unsigned count, Class length_class) {
  order.counts[lane] = 0;
  __syncwarp();
  unsigned places[most_sorted_rows / 32];  // each row's bin, and its place within it
#pragma unroll
  for (unsigned batch = 0; batch < most_sorted_rows / 32; ++batch) {
    if (batch * 32 >= count) break;
    const unsigned row = batch * 32 + lane, bin = 31 - length_class(least(row, count - 1));
    places[batch] = row < count ? bin + 32 * atomicAdd(&order.counts[bin], 1) : 0;
  }
  __syncwarp();
  const unsigned own = order.counts[lane];
  unsigned through = own;
#pragma unroll
  for (unsigned reach = 1; reach < 32; reach *= 2) {
    const unsigned before = __shfl_up_sync(0xffffffff, through, reach);
    if (lane >= reach) through += before;
  }
#pragma unroll
  for (unsigned batch = 0; batch < most_sorted_rows / 32; ++batch) {
    if (batch * 32 >= count) break;
    const unsigned row = batch * 32 + lane, first = __shfl_sync(0xffffffff, through - own, places[batch] % 32);
    if (row < count) order.rows[first + places[batch] / 32] = static_cast<unsigned char>(row);
  }
  __syncwarp();
}

}  // namespace warpmem::detail
