// The launch of a `transpose` of small elements, as a pure function.
#pragma once

#include <warpmem/detail/base/tiling.cuh>
#include <warpmem/detail/transpose/plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What the kernel for small elements is told. Rows and columns are the input's.
struct element_schedule {
  unsigned rows, columns, halo;  // of a tile, and the rows above it that it also loads
  unsigned tiles_down, tiles_across, band;
  bool flat_in, flat_out;          // whether that side of a tile is one range
  bool tiny_out;                   // whether that range has rows of less than a word
  unsigned in_stride, out_stride;  // in shared memory, each as far from whole words as its pitch is
  unsigned in_bytes;
  unsigned in_words, out_words;  // the most of a row
  unsigned group_size, groups;   // the threads that take a column each, and how many such there are
  small_divisor per_in_row{1}, per_out_row{1}, per_group{1}, per_column{1};
};

struct element_problem {
  size_t size, rows, columns;  // none is 0
  size_t in_pitch, out_pitch;
  bool out_on_sectors;  // whether each row of the output starts on one
};

struct element_plan {
  launch_shape shape;
  element_schedule schedule;
};

// How far apart a tile's rows of `bytes` lie. They share no word, and aligned ones are an odd number of words apart.
inline unsigned tile_stride(size_t bytes, size_t pitch, bool flat) {
  return static_cast<unsigned>(flat ? pitch : (round_up(bytes + 15, 16) | (pitch % 16 == 0 ? 16 : 0)) + pitch % 16);
}

// The size of equal parts of `length`, each about `wanted` or less, and a multiple of `unit`.
inline unsigned even_part(size_t length, size_t wanted, size_t unit) {
  const size_t most = max((wanted + unit / 2) / unit * unit, unit);
  return static_cast<unsigned>(round_up(ceil_div(length, ceil_div(length, most)), unit));
}

// Chooses a tile. A side of the matrix that is at most `reach` times a square tile's is taken whole, and the other
// side of the tile then grows.
inline element_schedule shape_tile(const element_problem& problem, size_t reach) {
  using tuning = transpose_tuning;
  const size_t size = problem.size, items = tuning::tile_bytes / size;
  size_t side = 1;
  while (4 * side * side <= items) side *= 2;
  const bool whole_rows = problem.columns <= reach * side, whole_columns = problem.rows <= reach * side;
  element_schedule tile{};
  tile.flat_in = whole_rows && problem.in_pitch == problem.columns * size;
  // Rows of whole words would meet in the same banks, and gain nothing from being one range.
  tile.flat_out = whole_columns && problem.out_pitch == problem.rows * size && problem.out_pitch % 16 != 0;

  const size_t in_sectors = tuning::sector / widest_word(size);  // so many elements are whole sectors
  if (whole_rows) {
    tile.columns = static_cast<unsigned>(problem.columns);
  } else if (whole_columns) {
    const unsigned stride = tile_stride(problem.rows * size, problem.out_pitch, tile.flat_out);
    tile.columns = even_part(problem.columns, tuning::tile_bytes / stride, in_sectors);
  } else {
    tile.columns = even_part(problem.columns, side, problem.in_pitch % 16 == 0 ? in_sectors : 1);
  }
  tile.in_stride = tile_stride(tile.columns * size, problem.in_pitch, tile.flat_in);
  const size_t wanted_rows = whole_rows ? tuning::tile_bytes / tile.in_stride : items / tile.columns;
  tile.rows = whole_columns ? static_cast<unsigned>(problem.rows) : even_part(problem.rows, wanted_rows, in_sectors);
  if (tile.rows < problem.rows && !problem.out_on_sectors)
    tile.halo = static_cast<unsigned>(ceil_div(size_t{tuning::sector} - 1, size));
  tile.out_stride = tile_stride((tile.rows + tile.halo) * size, problem.out_pitch, tile.flat_out);
  tile.in_bytes = round_up((tile.rows + tile.halo) * tile.in_stride + 32, 16);
  return tile;
}

inline element_plan plan_element_transpose(const element_problem& problem) {
  using tuning = transpose_tuning;
  const auto shared_bytes = [](const element_schedule& tile) {
    return tile.in_bytes + tile.columns * tile.out_stride + 32;
  };
  element_schedule plan = shape_tile(problem, 2);
  if (shared_bytes(plan) > tuning::max_shared) plan = shape_tile(problem, 1);

  const size_t out_bytes = (plan.rows + plan.halo) * problem.size;
  plan.in_words = static_cast<unsigned>(ceil_div(plan.columns * problem.size + 15, 16));
  plan.out_words = static_cast<unsigned>(ceil_div(out_bytes + (problem.out_on_sectors ? 0 : 15), 16));
  plan.group_size = min(plan.columns, tuning::threads);
  plan.groups = tuning::threads / plan.group_size;
  plan.per_in_row = small_divisor(plan.in_words);
  plan.per_out_row = small_divisor(plan.out_words);
  plan.tiny_out = plan.flat_out && out_bytes < 16;
  plan.per_column = small_divisor(plan.rows);
  plan.per_group = small_divisor(plan.group_size);
  const size_t down = ceil_div(problem.rows, plan.rows), across = ceil_div(problem.columns, plan.columns);
  plan.tiles_down = static_cast<unsigned>(down);
  plan.tiles_across = static_cast<unsigned>(across);
  plan.band = static_cast<unsigned>(min<size_t>(tuning::band, down));
  return {{down * across, tuning::threads, shared_bytes(plan)}, plan};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
