// One description of spans and equal rows, and the host's checks on it.
#pragma once

#include <warpmem/detail/base/tiling.cuh>
#include <warpmem/device/rows.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What a kernel knows about an array when it is compiled.
template <class T, cache_mark Mark, bool Rows = false, bool Pitched = false>
struct operand {
  using value = cuda::std::remove_cv_t<T>;
  static constexpr cache_mark mark = Mark;
  static constexpr bool is_const = cuda::std::is_const_v<T>, is_rows = Rows, is_pitched = Pitched, counts = false;
  // What two calls must share to share a kernel.
  using for_kernel = operand<value, Mark>;
  template <cache_mark Other>
  using remarked = operand<T, Other, Rows, Pitched>;
};

// The operand of an `iota`.
template <class T>
struct counting_operand : operand<const T, cache_mark::none> {
  static constexpr bool counts = true;
  using for_kernel = counting_operand;
  template <cache_mark>
  using remarked = counting_operand;
};

// What the host knows about it when it is called.
struct layout {
  char* data = nullptr;
  size_t element = 1, length = 0, count = 0, pitch = 0;
  bool is_rows = false, valid = true;
  bool in_memory = true;  // false for an `iota`, whose addresses only count

  template <class T>
  static layout of(T* data, size_t length, size_t count, size_t pitch, bool is_rows) {
    const size_t start = address_of(data), addressable = ~start;
    if (count <= 1) pitch = length * sizeof(T);
    layout result{reinterpret_cast<char*>(start), sizeof(T), length, count, pitch, is_rows};
    if (length == 0 || count == 0) return result;
    result.valid = start != 0 && start % alignof(T) == 0 && pitch % alignof(T) == 0 &&
                   length <= addressable / sizeof(T) && pitch >= result.row_bytes() &&
                   count - 1 <= (addressable - result.row_bytes()) / pitch;
    return result;
  }

  size_t size() const { return length * count; }
  size_t row_bytes() const { return length * element; }
  bool dense() const { return pitch == row_bytes(); }
  char* end() const { return size() == 0 ? data : data + (count - 1) * pitch + row_bytes(); }
  raw_rows raw() const { return {data, pitch}; }

  // Reads dense elements as rows of another shape.
  void reshape(size_t new_length, size_t new_count) {
    length = new_length;
    count = new_count;
    pitch = row_bytes();
  }
};

template <class Array>
struct array_traits {
  static constexpr bool is_array = span_traits<Array>::is_span;
  using type = operand<typename span_traits<Array>::element, cache_mark::none>;
  static layout describe(Array array) { return layout::of(array.data(), array.size(), 1, 0, false); }
};

template <class Array, cache_mark Mark>
struct array_traits<marked<Array, Mark>> {
  static constexpr bool is_array = array_traits<Array>::is_array;
  using type = typename array_traits<Array>::type::template remarked<Mark>;
  static layout describe(marked<Array, Mark> array) { return array_traits<Array>::describe(array.array); }
};

template <class Values>
struct array_traits<uniform_rows<Values>> {
  static constexpr bool is_array = span_traits<Values>::is_span;
  using type = operand<typename span_traits<Values>::element, mark_of<Values>, true>;
  static layout describe(uniform_rows<Values> rows) {
    const auto values = unmarked(rows.values);
    const size_t count = rows.length == 0 ? 0 : values.size() / rows.length;
    layout result = layout::of(values.data(), rows.length, count, rows.length * sizeof(values[0]), true);
    result.valid = result.valid && result.size() == values.size();
    return result;
  }
};

template <class T>
struct array_traits<pitched_rows<T>> {
  static constexpr bool is_array = true;
  using type = operand<T, cache_mark::none, true, true>;
  static layout describe(pitched_rows<T> rows) {
    return layout::of(rows.first, rows.length, rows.count, rows.pitch, true);
  }
};

template <class T>
struct array_traits<counting_array<T>> {
  static constexpr bool is_array = true;
  using type = counting_operand<T>;
  static layout describe(counting_array<T> array) {
    layout result = layout::of(reinterpret_cast<T*>(counting_origin), array.count, 1, 0, false);
    result.in_memory = false;
    if constexpr (cuda::std::is_integral_v<T>) result.valid &= array.count == 0 || array.count - 1 <= max_value<T>;
    return result;
  }
};

template <class Array>
using operand_of = typename array_traits<Array>::type;

template <class Array>
layout describe(Array array) {
  return array_traits<Array>::describe(array);
}

// A call goes on only if its checks return true, so that one mistake gives one error.
template <class Array, bool MayCount = false>
constexpr bool check_input() {
  using value = typename operand_of<Array>::value;
  static_assert(array_traits<Array>::is_array,
                "this argument must be a span, or uniform or pitched rows: write warpmem::span(pointer, count) or "
                "warpmem::as_span(container)");
  constexpr bool admitted = MayCount || !operand_of<Array>::counts;
  static_assert(admitted, "iota is an input of transform and filter, or starts for per_row: elsewhere give a span");
  return admitted && array_traits<Array>::is_array && check_element<value>() && is_bitwise_copyable<value>::value;
}

template <class Operand>
constexpr bool check_writable() {
  static_assert(!Operand::is_const, "an output must be a span or rows of non-const elements");
  return !Operand::is_const;
}

template <class Array>
constexpr bool check_output() {
  return check_input<Array, true>() && check_writable<operand_of<Array>>();
}

// For an argument that cannot be rows.
template <class Span>
constexpr bool check_span() {
  static_assert(span_traits<Span>::is_span,
                "this argument must be a span: write warpmem::span(pointer, count) or warpmem::as_span(container)");
  return span_traits<Span>::is_span && check_input<span<typename span_traits<Span>::element>>();
}

// Whether any byte belongs to a row of both. Two crops of one buffer may interleave without overlapping.
inline bool overlap(const layout& a, const layout& b) {
  if (a.size() == 0 || b.size() == 0 || !a.in_memory || !b.in_memory) return false;
  if (address_of(b.data) < address_of(a.data)) return overlap(b, a);
  const size_t reach = a.end() - a.data, gap = address_of(b.data) - address_of(a.data);
  // With equal pitches, every row of `b` meets `a` as its first does.
  const size_t rows = a.pitch == b.pitch ? 1 : b.count;
  for (size_t row = 0; row < rows && gap + row * b.pitch < reach; ++row) {
    const size_t within = (gap + row * b.pitch) % a.pitch;
    if (within < a.row_bytes() || within + b.row_bytes() > a.pitch) return true;
  }
  return false;
}

// Whether two arrays of one shape are the same elements, which is the one overlap that in-place calls allow.
inline bool coincide(const layout& a, const layout& b) {
  return a.data == b.data && a.element == b.element && a.pitch == b.pitch;
}

// Gives spans the shape of the rows among `arrays`. False if an array is invalid, or sizes or shapes differ.
template <size_t Count>
bool conform(layout (&arrays)[Count]) {
  layout shape = arrays[0];
  for (const layout& array : arrays) {
    if (array.is_rows) shape = array;
  }
  for (layout& array : arrays) {
    if (!array.valid || array.size() != shape.size()) return false;
    if (!array.is_rows) array.reshape(shape.length, shape.count);
    if (array.length != shape.length || array.count != shape.count) return false;
  }
  return true;
}

// Makes one long row of arrays that have no padding.
template <size_t Count>
void flatten(layout (&arrays)[Count]) {
  for (const layout& array : arrays) {
    if (!array.dense()) return;
  }
  for (layout& array : arrays) array.reshape(array.size(), 1);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
