// Where a table can live, and where it lives by default.
#pragma once

#include <warpmem/detail/base/limits.cuh>

WARPMEM_NAMESPACE_BEGIN

enum class placement {
  constant,    // constant memory: fast only when a warp's lanes agree on the row
  global,      // global memory, through the read-only path
  texture,     // a linear texture
  shared,      // shared memory, row by row
  transposed,  // shared memory, column by column: no bank conflicts while a column fits 128 bytes
  replicated,  // shared memory, with copies across the banks, as many as the budget allows
  shuffle,     // a warp's registers: every lane must make every look-up together
  permute,     // each thread's registers, for up to 16 bytes
};

namespace detail {

inline constexpr size_t default_table_budget = 32 * 1024;

// The fastest placement for random rows among those that are safe in divergent code. Fitted to `bench tables`.
WARPMEM_HOST_DEVICE constexpr placement default_placement(size_t entry_bytes, size_t rows, size_t columns,
                                                          size_t budget = default_table_budget) {
  const size_t entry = bit_ceil(entry_bytes), bytes = entry * rows * columns;
  if (bytes > budget) return placement::global;
  if (bytes <= 128) return placement::shared;  // one word in each bank
  if (entry * rows <= 128 && entry >= 4) return placement::transposed;
  // Copies cost time to stage and to address. Rows of less than a word must save more than a four-way conflict to repay
  // that, and rows of one word need more than two copies.
  const size_t row = entry * columns;
  if (row < 4 && bytes <= 512) return placement::shared;
  if (bytes * (row <= 4 ? 4 : 2) <= budget) return placement::replicated;
  return placement::shared;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
