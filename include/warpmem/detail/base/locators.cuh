// Where a row lies, for each kind of rows. `locator.find<Size>(row, faults)` never branches, and reads nothing out of
// bounds. What it returns holds only if it added no fault. `Size` is an element's.
#pragma once

#include <warpmem/detail/base/call.cuh>

WARPMEM_NAMESPACE_BEGIN

// The elements of a span from `begin` up to `end`. Both may be given as any integers.
struct slice {
  size_t begin, end;

  slice() = default;
  template <class Begin, class End>
  WARPMEM_HOST_DEVICE constexpr slice(Begin first, End last)
      : begin(static_cast<size_t>(first)), end(static_cast<size_t>(last)) {}
};

namespace detail {

struct row_extent {
  size_t begin;   // in bytes, from the start of the values
  size_t length;  // in elements
};

struct equal_locator {
  size_t pitch, length;

  template <int Size>
  WARPMEM_DEVICE row_extent find(size_t row, row_faults&) const {
    return {row * pitch, length};
  }
};

template <class Offset>
struct ragged_locator {
  const Offset* offsets;
  size_t values;

  template <int Size>
  WARPMEM_DEVICE row_extent find(size_t row, row_faults& faults) const {
    const size_t begin = to_index(offsets[row]), end = to_index(offsets[row + 1]);
    faults.unless((begin <= end) & (end <= values), row_faults::offsets);
    return {begin * Size, end - begin};
  }
};

template <class Bounds>
struct slice_locator {
  Bounds bounds;
  size_t values;

  template <int Size>
  WARPMEM_DEVICE row_extent find(size_t row, row_faults& faults) const {
    constexpr bool callable = cuda::std::is_invocable_r_v<slice, Bounds&, size_t>;
    static_assert(callable, "slices: bounds must take a row's number and return a warpmem::slice");
    slice found{0, 0};
    if constexpr (callable) {
      Bounds call = bounds;
      found = call(row);
    }
    faults.unless((found.begin <= found.end) & (found.end <= values), row_faults::slice);
    return {found.begin * Size, found.end - found.begin};
  }
};

// There is at least one row to choose from.
template <class Locator, class Index>
struct picked_locator {
  Locator rows;
  const Index* indices;
  size_t count;

  template <int Size>
  WARPMEM_DEVICE row_extent find(size_t row, row_faults& faults) const {
    const size_t index = to_index(indices[row]);
    faults.unless(index < count, row_faults::index);
    return rows.template find<Size>(index < count ? index : 0, faults);
  }
};

// One row, checked.
template <call Call, int Size, class Locator>
WARPMEM_DEVICE row_extent find_row(const Locator& locator, size_t row) {
  row_faults faults;
  const row_extent found = locator.template find<Size>(row, faults);
  faults.require_none<Call>();
  return found;
}

// 0, 1, 2 and so on, as an array with no memory.
template <class T>
struct counting_array {
  size_t count;
};

// Where such an array pretends to lie, so that a kernel can find its elements as it does any others.
inline constexpr size_t counting_origin = 256;

// The largest value of an integer type.
template <class T>
inline constexpr size_t max_value = ~size_t{0} >> (64 - 8 * min<size_t>(sizeof(T), 8) + cuda::std::is_signed_v<T>);

}  // namespace detail
WARPMEM_NAMESPACE_END
