// The constants of the kernels that walk rows, measured on an H100. They change speed, and no result of a plain step.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A worker is a team of this many threads with shared memory of its own. It is a block, or a part of one.
inline constexpr unsigned worker_threads = 128;

// What the host's plan reads.
struct sequence_tuning {
  // Workers on a multiprocessor. They are at different stages, so that some load while others walk. A tile sorts well
  // only if it holds many warps' worth of rows, so longer ragged rows get the larger tiles of fewer workers. A
  // transduce has the time to wait, until rows are wide.
  unsigned workers = 8, medium_workers = 7, wide_workers = 5;
  unsigned medium_row = 72, wide_row = 400;  // mean bytes
  // A worker's shared memory. Where there is too little for the lower figure, there are fewer workers.
  unsigned min_capacity = 14 * 1024, max_capacity = 46 * 1024;
  // A larger table is staged once for all the workers of a multiprocessor.
  unsigned max_private_table = 1024;

  // A tile holds its memory until its longest row ends, so rows of more steps would leave too few bytes in flight.
  // The first is for a fold of rows that are alike, and doubles for a transduce, which has twice the time for a byte.
  // The second is for an uneven column, where the longest row is seldom typical.
  unsigned max_even_steps = 1100, max_uneven_steps = 800;
  // In place of the second, where steps look up a table or outputs take a part of the tile.
  unsigned max_slow_steps = 384;

  // The size of the values bounds the tiles from above, and the grid has a task for each. To spare a slice of them most
  // idle tasks, it has at most one for every `rows_per_task` rows, or, up to `even_waves` times the workers that fit
  // the GPU, one for every `min_rows_per_task`.
  unsigned rows_per_task = 128, min_rows_per_task = 24, even_waves = 48;
  // The tasks for the short rows of an uneven column, as a multiple of the workers that fit the GPU.
  unsigned uneven_waves = 4;
  // Where long rows lie evenly among short ones, their tasks take only this part of the workers. That fills their warps
  // better, and lets short rows run beside them. A transduce's long rows are slower, and need more.
  float fold_long_part = 0.70f, transduce_long_part = 0.80f;

  // The waves of tasks for rows that are found one by one. More end more evenly, which tiny rows need most. Fewer
  // gather more long rows each, so an `expand`, whose long rows are slow, has one.
  unsigned placed_waves = 4, tiny_placed_waves = 8;
  // A tile of n such rows may be larger than the mean one by this, over the root of n.
  float placed_spread = 1.3f;
  // Their tiles are smaller, so a row that is far above the mean is long from fewer steps on, and from fewer again if
  // the step puts.
  unsigned rare_placed_steps = 500, rare_expanded_steps = 320;

  // The warps of a worker that walk long rows. Fewer take longer parts, which suits DRAM, and most when it writes.
  // Uneven rows leave lanes idle, and steps that look up a table wait longer, so those need more.
  unsigned fold_warps = 2, transduce_warps = 1, uneven_warps = 2, table_warps = 3;
};

// What kernels read.
struct tile_tuning {
  static constexpr unsigned max_rows = 2048, max_holes = 126, max_short_row = 2000, max_long_rows = 768;
  // A row is long if a tile cannot hold this many like it.
  static constexpr unsigned min_tile_rows = 8;
  // A tile of uneven rows may be this much larger than the mean one.
  static constexpr float margin = 1.12f;
  // A column is uneven if a 32nd of its rows holds `max_density` times its share of the elements, or if it has a long
  // row of `usual_spread` times the mean.
  static constexpr unsigned max_density = 8;
  static constexpr float usual_spread = 2.5f;
  // The adjacent rows that are searched for a long one, in each of 32 places.
  static constexpr unsigned probed_rows = 8;
  // A chunk that is too large for a tile is cut to fit, unless that leaves fewer rows than this.
  static constexpr unsigned min_cut_rows = 16;
  // Sorting a tile's rows pays when the longest has this many bytes more than the mean. If all the rows were empty,
  // that would count as `empty_row_waste` bytes.
  static constexpr unsigned sorted_spread = 22, empty_row_waste = 24;
  // It also pays for a rare row of this many bytes.
  static constexpr unsigned rare_row = 100;
  // The mean bytes of a row from which a walk takes 16 and 32 bytes a turn.
  static constexpr unsigned by_16_mean = 24, by_32_mean = 80;
  // How many tasks ahead to ask L2 for offsets: a microsecond or two.
  static constexpr unsigned prefetch_tasks = 300;

  // Rows that are found one by one: the most bytes of a short one, and how many a thread finds at once.
  static constexpr unsigned max_placed_bytes = 2000, found_together = 2;
  // They are copied as one range if that is at most this many times their size. If not, this many tiles do not try.
  static constexpr unsigned max_range_waste = 3, tiles_apart = 4;
  // In place of `sorted_spread`, since their longest is known, and not only a sample's.
  static constexpr unsigned placed_sorted_spread = 33;
  // A shorter row that is copied alone takes cp.async.
  static constexpr unsigned min_bulk_row = 64;

  // What a row costs beside its bytes, when an uneven column is shared out.
  static constexpr unsigned row_cost = 10;
  // Smaller shares are not worth a worker.
  static constexpr unsigned min_share = 2048;
  // The last part of a column, whose shares are smaller.
  static constexpr float small_part = 0.22f;
  // The part of its last tile that a share leaves free, because its size is not exact.
  static constexpr float spare_tile = 0.12f;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
