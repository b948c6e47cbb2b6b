// The constants of `pad`, and of `copy` between rows that differ in length, measured on an H100. They change speed, and
// no result.
#pragma once

#include <warpmem/detail/base/limits.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct copy_rows_tuning {
  static constexpr unsigned threads = 128;
  // A block finds this many rows at once.
  static constexpr unsigned rows_per_thread = 4, batch_rows = threads * rows_per_thread;
  // What a row costs beside its bytes, and what a block takes at least and at most.
  static constexpr size_t row_cost = 8, min_share = 8192, max_share = 64 * 1024;
  // Shares are smaller than the most, while they are fewer than this.
  static constexpr size_t enough_blocks = 2048;
};

// The blocks for `rows` rows of at most `bytes` in all.
inline size_t copy_blocks(size_t rows, size_t bytes) {
  using tuning = copy_rows_tuning;
  const size_t cost = bytes + rows * tuning::row_cost;
  return ceil_div(cost, min(max(cost / tuning::enough_blocks, tuning::min_share), tuning::max_share));
}

}  // namespace detail
WARPMEM_NAMESPACE_END
