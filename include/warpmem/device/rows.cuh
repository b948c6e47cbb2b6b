// The array arguments of whole-array calls: spans of containers, and rows.
#pragma once

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/thread/span.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Values>
struct uniform_rows {
  Values values;
  size_t length;
};

template <class T>
struct pitched_rows {
  T* first;
  size_t length, count, pitch;
};

template <class Values, class Offsets>
struct ragged_rows {
  Values values;
  Offsets offsets;
};

template <class Values, class Bounds>
struct sliced_rows {
  Values values;
  size_t count;
  Bounds bounds;
};

template <class Rows, class Indices>
struct picked_rows {
  Rows rows;
  Indices indices;
};

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}

// Thrust's pointers wrap a plain one.
template <class Pointer>
auto raw_pointer(Pointer pointer) -> decltype(pointer.get()) {
  return pointer.get();
}

}  // namespace detail

// A span of a contiguous container that the device can reach, such as a thrust::device_vector.
template <class Container>
auto as_span(Container& container) {
  auto* data = detail::raw_pointer(container.data());
  return span<cuda::std::remove_pointer_t<decltype(data)>>(data, container.size());
}

// A span of a temporary would dangle.
template <class Container>
void as_span(const Container&&) = delete;

// Rows of `length` elements, back to back. `length` must divide the span's size.
template <class Values>
detail::uniform_rows<Values> uniform(Values values, size_t length) {
  return {values, length};
}

// `count` rows of `length` elements, which start `pitch` bytes apart. The last row needs no padding.
template <class T>
detail::pitched_rows<T> pitched(T* first, size_t length, size_t count, size_t pitch) {
  return {first, length, count, pitch};
}

// Row r is values[offsets[r]] up to values[offsets[r + 1]], as in Apache Arrow. The first offset need not be zero.
template <class Values, class Offsets>
detail::ragged_rows<Values, Offsets> ragged(Values values, Offsets offsets) {
  return {values, offsets};
}

// `count` rows that lie anywhere in `values`. On the device, `bounds(r)` returns row r's `slice`. It may be called
// several times for a row. Rows that are only read may overlap.
template <class Values, class Bounds>
detail::sliced_rows<Values, Bounds> slices(Values values, size_t count, Bounds bounds) {
  return {values, count, bounds};
}

// Row r is rows[indices[r]], for rows of any kind but interleaved. An index may repeat.
template <class Rows, class Indices>
detail::picked_rows<Rows, Indices> pick(Rows rows, Indices indices) {
  return {rows, indices};
}

// 0, 1, 2 and so on, with no memory: an input of `transform` and `filter`, and starts for `per_row`.
template <class T = size_t>
detail::counting_array<T> iota(size_t count) {
  static_assert(cuda::std::is_arithmetic_v<T>, "iota<T>: T is an integer or floating-point type");
  return {count};
}

WARPMEM_NAMESPACE_END
