// The launch of a `transform`, as a pure function.
#pragma once

#include <warpmem/detail/base/limits.cuh>
#include <warpmem/detail/base/tiling.cuh>
#include <warpmem/detail/transform/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What a plan needs of the types. Sizes are in bytes.
struct transform_traits {
  const unsigned* sizes;  // of each array's records
  int arrays;
  bool pitched = false;
  size_t table = 0;  // what the op stages

  WARPMEM_HOST_DEVICE constexpr size_t item_bytes() const {
    size_t sum = 0;
    for (int a = 0; a < arrays; ++a) sum += sizes[a];
    return sum;
  }

  WARPMEM_HOST_DEVICE constexpr size_t largest() const {
    unsigned found = 0;
    for (int a = 0; a < arrays; ++a) found = max(found, sizes[a]);
    return found;
  }

  // A thread takes a group of adjacent small records from a tile at once, so that it moves whole and wide words.
  WARPMEM_HOST_DEVICE constexpr int tile_group() const {
    for (int group = 1;; group *= 2) {
      bool wide = true;
      for (int a = 0; a < arrays; ++a) wide = wide && group * sizes[a] >= 16 && group * sizes[a] % 4 == 0;
      if (wide || item_bytes() * 2 * group > transform_tuning{}.max_group_bytes) return group;
    }
  }

  // The same for records that skip shared memory, where a group should be at most one wide word.
  WARPMEM_HOST_DEVICE constexpr int register_group() const {
    const int word = widest_word(largest());
    return static_cast<size_t>(word) == largest() ? 16 / word : max(4 / word, 1);
  }

  WARPMEM_HOST_DEVICE constexpr bool can_use_registers() const {
    return register_group() * largest() <= 32 && !pitched && table == 0;
  }
  WARPMEM_HOST_DEVICE constexpr bool can_use_tiles() const { return item_bytes() <= transform_tuning{}.max_tiled_item; }

  // A buffer keeps its offset from a boundary of this size. Bulk stores are faster when that is a whole line, but rows
  // would waste too much memory on it.
  WARPMEM_HOST_DEVICE constexpr unsigned phase() const { return pitched ? 16 : 128; }

  // The shared memory for one row of `width` items.
  WARPMEM_HOST_DEVICE constexpr size_t row_shared_bytes(size_t width) const {
    size_t sum = 0;
    for (int a = 0; a < arrays; ++a) sum += round_up(width * sizes[a], phase()) + phase();
    return sum;
  }

  // A tile of one group fits this.
  WARPMEM_HOST_DEVICE constexpr size_t min_tile_bytes() const {
    return tile_group() * item_bytes() + size_t{2} * phase() * arrays;
  }
};

struct transform_problem {
  size_t length = 0, rows = 1;
  bool aligned = true;   // whether all arrays start on 16-byte boundaries
  bool partial = false;  // whether short output rows begin or end in a sector that holds padding
  bool bulk = true;      // whether to use bulk copies, where there are any
};

enum class transform_method {
  registers,  // a group of records a thread, in wide words
  tiles,      // through shared memory
  direct,     // a record a thread, as a plain kernel would
};

// What the kernel is told.
struct transform_schedule {
  tiling tiles{};
  small_divisor groups_per_row{1};
  unsigned copier_shift = 5;  // log2 of the threads that copy one row
  bool bulk = false;
  bool prefetches_edges = false;  // of the output rows
};

struct transform_plan {
  transform_method method;
  launch_shape shape;
  transform_schedule schedule;
};

// Cuts the rows into tiles of about `items`.
inline transform_schedule schedule_tiles(const transform_traits& traits, const transform_problem& problem, size_t items,
                                         const transform_tuning& tuning) {
  const size_t length = problem.length, group = traits.tile_group();
  transform_schedule schedule;
  schedule.bulk = problem.bulk;
  size_t width = items, rows = 1;
  if (traits.pitched && problem.rows > 1) {
    // Equal parts, so that no block is left with a sliver of a row.
    width = min(min(length, items), round_up(ceil_div(length, ceil_div(length, items)), 16 * group));
    if (width == length) rows = max<size_t>(items * traits.item_bytes() / traits.row_shared_bytes(width), 1);
    const size_t row_words = width * traits.item_bytes() / traits.arrays / 16;
    if (row_words < tuning.min_bulk_words) {
      schedule.bulk = false;
      schedule.copier_shift = row_words < tuning.min_eight_thread_words ? 1 : 3;
    }
  }
  schedule.prefetches_edges = problem.partial && schedule.bulk;
  schedule.tiles = tiling::cut(length, problem.rows, static_cast<unsigned>(width), static_cast<unsigned>(rows));
  schedule.groups_per_row = small_divisor(static_cast<unsigned>(max<size_t>(width / group, 1)));
  return schedule;
}

inline transform_plan plan_tiles(const transform_traits& traits, const transform_problem& problem,
                                 const device_limits& limits, const transform_tuning& tuning) {
  const size_t group_bytes = traits.tile_group() * traits.item_bytes();
  const size_t call_bytes = problem.length * problem.rows * traits.item_bytes();
  const size_t tile_bytes = min(problem.partial ? tuning.partial_tile_bytes : tuning.tile_bytes,
                                max(call_bytes / tuning.min_tiles, tuning.min_tile_bytes));
  const size_t fitting = (limits.block_shared - traits.table - traits.min_tile_bytes()) / group_bytes + 1;
  const size_t wanted = min(max<size_t>(tile_bytes / group_bytes, 1), fitting);
  const size_t threads = min<size_t>(round_up(wanted, 32), tuning.tile_threads);
  const size_t groups = min(max<size_t>((wanted + threads / 2) / threads, 1) * threads, fitting);

  const transform_schedule schedule = schedule_tiles(traits, problem, groups * traits.tile_group(), tuning);
  const tiling& tiles = schedule.tiles;
  const size_t tiles_per_block =
      min(1 + traits.table / tuning.table_per_tile, ceil_div(tiles.tiles, tuning.min_blocks));
  const size_t shared = traits.table + tiles.rows * traits.row_shared_bytes(tiles.width);
  return {transform_method::tiles,
          {ceil_div(tiles.tiles, tiles_per_block), static_cast<unsigned>(threads), shared},
          schedule};
}

// There is at least one item.
inline transform_plan plan_transform(const transform_traits& traits, const transform_problem& problem,
                                     const device_limits& limits, const transform_tuning& tuning = {}) {
  const size_t items = problem.length * problem.rows, group = traits.register_group();
  const transform_schedule by_item{tiling::cut(problem.length, problem.rows, 1, 1)};
  const size_t max_call = group * traits.largest() <= 16 ? tuning.max_one_word_call : tuning.max_two_word_call;
  if (traits.can_use_registers() && problem.aligned && items * traits.item_bytes() <= max_call) {
    const size_t threads = items / group + items % group;
    constexpr unsigned block = transform_tuning::register_threads;
    return {transform_method::registers, {ceil_div(threads, block), block}, by_item};
  }
  if (traits.can_use_tiles() && traits.table + traits.min_tile_bytes() <= limits.block_shared) {
    return plan_tiles(traits, problem, limits, tuning);
  }
  return {
      transform_method::direct, {ceil_div(items, tuning.direct_threads), tuning.direct_threads, traits.table}, by_item};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
