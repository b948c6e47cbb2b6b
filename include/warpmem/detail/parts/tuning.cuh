// The constants for rows that are cut into parts, measured on an H100. They decide where the cuts fall, and so the
// rounding of floats.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct parts_tuning {
  // A row goes to a warp, and not to a thread, if it has more than `max_thread_row` bytes and more than one
  // `max_warp_rows`th of the column. There are then too few like it to fill the GPU's threads.
  size_t max_thread_row = 2048, max_warp_rows = 196608;

  // The parts of a column that is one row, as a multiple of the warps that fit the GPU. More parts end more evenly, but
  // each costs a few calls of `combine`, which tends to be dear where the step needs a table.
  size_t waves = 4, table_waves = 1;
  size_t max_parts = 32768, max_table_parts = 8192, min_part_bytes = 8192;
  // A part's size has at most this many significant bits, for a `combine` that pays for each.
  unsigned size_bits = 4;

  // The warps of a multiprocessor. Steps that look up a table wait longer, and need more.
  // Steps that put need larger tiles.
  size_t warps = 16, table_warps = 32, putting_warps = 16;
  size_t max_capacity = 16384;  // a warp's shared memory

  // An `expand` leaves room for a tile's outputs: so many times its inputs at first, and then so many times what the
  // last tile needed.
  static constexpr float first_growth = 1.2f, growth_margin = 1.04f;

  static constexpr unsigned join_threads = 256, join_blocks_per_multiprocessor = 2;
  // One thread joins a row's parts, up to this many. A block joins more.
  static constexpr unsigned max_thread_parts = 32;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
