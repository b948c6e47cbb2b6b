// Rows that a kernel finds one by one: slices, picks, and the inputs of an `expand`.
#pragma once

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/detail/sequence/rows.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The target of rows that have no output.
struct no_target {
  static constexpr unsigned size = 0, overrun = 0;
  template <class Walker, cache_mark InMark>
  using streamer = rounds<Walker, InMark, cache_mark::none>;

  static WARPMEM_DEVICE row_extent find(size_t, row_faults&) { return {0, 0}; }
};

// In bytes, from the start of the values and of the output.
struct placed_row {
  size_t begin, bytes;
  size_t out_begin, out_bytes;
};

// `Walker` only reads. A `Target` whose elements have a size is ragged rows that take what a step puts.
template <class Walker, class Locator, cache_mark InMark, class Target>
struct placed_rows {
  using walker = Walker;
  using streamer = typename Target::template streamer<Walker, InMark>;
  static constexpr cache_mark in_mark = InMark;
  static constexpr bool is_ragged = false, is_placed = true, is_listed = true;
  static constexpr unsigned out_size = Target::size;
  static constexpr bool writes = out_size != 0;

  byte_range values;
  size_t count;
  size_t length;  // the most elements that all rows together can have
  Locator locator;
  Target target;

  WARPMEM_DEVICE placed_row find(size_t row, row_faults& faults) const {
    const row_extent in = locator.template find<Walker::in_size>(row, faults), out = target.find(row, faults);
    return {in.begin, in.length * Walker::in_size, out.begin, out.length * out_size};
  }

  WARPMEM_DEVICE row_rest open(size_t row) const {
    const row_extent found = find_row<Walker::caller, Walker::in_size>(locator, row);
    return {values.begin + found.begin, nullptr, found.length * Walker::in_size};
  }

  // Rows can only fail this if their bounds change from one call to the next.
  static WARPMEM_DEVICE void require_offsets(bool in_order) {
    require_row<Walker::caller>(in_order, row_faults::slice);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
