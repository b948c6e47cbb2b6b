// What lies behind a span argument, with or without a cache mark.
#pragma once

#include <cuda/std/span>

#include <warpmem/detail/memory/partial_word.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

using cuda::std::span;

template <class Array, cache_mark Mark>
struct marked {
  Array array;
};

template <class Array>
struct span_traits {
  static constexpr bool is_span = false;
  static constexpr cache_mark mark = cache_mark::none;
  using element = char;
};

template <class T, size_t Extent>
struct span_traits<span<T, Extent>> {
  static constexpr bool is_span = true;
  static constexpr cache_mark mark = cache_mark::none;
  using element = T;
  static WARPMEM_HOST_DEVICE span<T> get(span<T, Extent> array) { return {array.data(), array.size()}; }
};

template <class Array, cache_mark Mark>
struct span_traits<marked<Array, Mark>> : span_traits<Array> {
  static constexpr cache_mark mark = Mark;
  static WARPMEM_HOST_DEVICE auto get(marked<Array, Mark> array) { return span_traits<Array>::get(array.array); }
};

template <class Span>
inline constexpr cache_mark mark_of = span_traits<Span>::mark;

template <class Span>
using value_of = cuda::std::remove_cv_t<typename span_traits<Span>::element>;

// The plain span behind an argument that is read.
template <class Span>
WARPMEM_HOST_DEVICE auto unmarked(Span array) {
  static_assert(span_traits<Span>::is_span,
                "warpmem takes spans: write warpmem::span(pointer, count) or warpmem::as_span(container)");
  static_assert(check_element<value_of<Span>>());
  return span_traits<Span>::get(array);
}

// The plain span behind an argument that is written.
template <class Span>
WARPMEM_HOST_DEVICE auto writable(Span array) {
  static_assert(!cuda::std::is_const_v<typename span_traits<Span>::element>,
                "an output must be a span of non-const elements");
  return unmarked(array);
}

template <class T>
WARPMEM_HOST_DEVICE auto* bytes_of(T* pointer) {
  return reinterpret_cast<cuda::std::conditional_t<cuda::std::is_const_v<T>, const char, char>*>(pointer);
}

template <class T>
WARPMEM_HOST_DEVICE byte_range range_of(span<T> array) {
  return {bytes_of(array.data()), bytes_of(array.data()) + array.size_bytes()};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
