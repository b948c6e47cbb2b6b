// The array arguments of whole-array calls: spans of containers, and rows.
#pragma once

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

WARPMEM_NAMESPACE_END
