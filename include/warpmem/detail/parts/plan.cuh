// Where long rows are cut, the scratch memory for their parts, and the launches, as pure functions.
#pragma once

#include <warpmem/detail/base/limits.cuh>
#include <warpmem/detail/base/scratch_planner.cuh>
#include <warpmem/detail/parts/tuning.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What a plan needs of the types. Sizes are in bytes.
struct parts_traits {
  bool ragged = true, writes = false;
  size_t in_size = 1;
  size_t granule = 16;      // cuts fall a multiple of this from a row's start
  size_t min_whole = 0;     // rows up to this size stay with a thread, however few they are
  size_t min_capacity = 0;  // the least shared memory that a warp can run in
  size_t table = 0;         // what the step stages
  size_t summary_size = 4, state_size = 4;
  bool puts = false;
};

// Sizes in elements. A longer row than `thread_row` goes to warps, and is cut into parts of `part`.
struct cut_sizes {
  size_t thread_row, part;
};

// How the sizes follow from the elements that the rows cover, which for ragged rows only the GPU knows.
struct cut_rule {
  size_t min_thread_row, max_warp_rows;
  size_t min_part, part_unit, parts;
  unsigned size_bits;

  WARPMEM_HOST_DEVICE cut_sizes sizes_for(size_t elements) const {
    size_t units = ceil_div(max(ceil_div(elements, parts), min_part), part_unit), unit = part_unit;
    for (; units > size_t{1} << size_bits; unit *= 2) units = ceil_div(units, 2);
    return {max(elements / max_warp_rows, min_thread_row), units * unit};
  }
};

// The rule on a GPU that holds `warps` at once.
inline cut_rule cut_rule_for(const parts_traits& traits, size_t warps, const parts_tuning& tuning) {
  constexpr size_t line = 128;
  const size_t lane_bytes = line % traits.granule == 0 ? line : traits.granule;
  return {max(tuning.max_thread_row, traits.min_whole) / traits.in_size,
          tuning.max_warp_rows,
          ceil_div(tuning.min_part_bytes, traits.in_size),
          32 * lane_bytes / traits.in_size,
          traits.table != 0 ? min(warps * tuning.table_waves, tuning.max_table_parts)
                            : min(warps * tuning.waves, tuning.max_parts),
          tuning.size_bits};
}

// Offsets into the scratch memory, once that is aligned. They hold for any GPU.
struct scratch_layout {
  size_t max_single_rows = 0, max_cut_rows = 0, max_parts = 0;
  size_t single_rows = 0, cut_rows = 0, large_rows = 0, summaries = 0, starts = 0;
  size_t bytes = 0;  // 0 if no row can go to a warp
};

// `length` is that of an equal row, or of all the ragged values.
inline scratch_layout lay_out_scratch(const parts_traits& traits, size_t rows, size_t length,
                                      const parts_tuning& tuning = {}) {
  const cut_rule rule = cut_rule_for(traits, tuning.max_parts, tuning);
  const size_t elements = traits.ragged ? length : length * rows;
  if (rows == 0 || length <= (traits.ragged ? rule.min_thread_row : rule.sizes_for(elements).thread_row)) return {};

  scratch_layout layout;
  const size_t full_parts = min(elements / rule.min_part, rule.parts);
  layout.max_single_rows = min(min(rows, elements / max<size_t>(rule.min_thread_row, 1)), rule.max_warp_rows);
  layout.max_cut_rows = min(rows, full_parts);
  layout.max_parts = full_parts + layout.max_cut_rows;
  scratch_planner memory;
  const auto reserve = [&](size_t bytes) { return memory.reserve(bytes); };
  reserve(scratch_planner::alignment);  // the counters come first
  layout.single_rows = reserve(traits.ragged ? layout.max_single_rows * sizeof(size_t) : 0);
  layout.cut_rows = reserve(traits.ragged ? layout.max_cut_rows * 2 * sizeof(size_t) : 0);
  layout.large_rows = reserve(traits.ragged ? layout.max_cut_rows * sizeof(unsigned) : 0);
  layout.summaries = reserve(layout.max_parts * traits.summary_size);
  layout.starts = reserve(traits.writes ? layout.max_parts * traits.state_size : 0);
  layout.bytes = memory.bytes();
  return layout;
}

struct parts_plan {
  size_t warps = 0;  // of a block, which fills a multiprocessor. There are none if a table leaves no room.
  unsigned capacity = 0;
  launch_shape shape, join_shape;
  cut_rule rule{};
};

inline parts_plan plan_parts(const parts_traits& traits, const device_limits& limits, const parts_tuning& tuning = {}) {
  if (traits.table + traits.min_capacity > limits.block_shared) return {};
  const size_t memory = limits.block_shared - traits.table;
  parts_plan plan;
  const size_t wanted = traits.puts ? tuning.putting_warps : (traits.table != 0 ? tuning.table_warps : tuning.warps);
  plan.warps = min(min(wanted, limits.block_threads / 32), memory / traits.min_capacity);
  plan.capacity =
      static_cast<unsigned>(min(memory / plan.warps, max(tuning.max_capacity, traits.min_capacity)) / 128 * 128);
  plan.shape = {limits.multiprocessors, static_cast<unsigned>(32 * plan.warps),
                traits.table + plan.warps * plan.capacity};
  plan.join_shape = {limits.multiprocessors * parts_tuning::join_blocks_per_multiprocessor, parts_tuning::join_threads};
  plan.rule = cut_rule_for(traits, plan.warps * limits.multiprocessors, tuning);
  return plan;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
