// Interleaved rows, in which adjacent threads find adjacent words, and the conversions to and from them.
#pragma once

#include <warpmem/detail/transpose/launch.cuh>

WARPMEM_NAMESPACE_BEGIN

// `count` rows of `length` elements, cut into words of `Word` elements: the first word of every row comes first, then
// the second of every row, and so on. By default a word is as many elements as make 16 bytes, or else one.
//
// `values` holds `interleaved_size<T, Word>(length, count)` elements. The padding of last words is never written.
template <int Word = 0, class Values>
detail::interleaved_rows<Values, Word> interleaved(Values values, size_t length, size_t count) {
  static_assert(Word >= 0, "interleaved<Word>: Word is a count of elements");
  return {values, length, count};
}

template <class T, int Word = 0>
constexpr size_t interleaved_size(size_t length, size_t count) {
  return detail::round_up(length, detail::word_elements<T, Word>) * count;
}

// interleave(rows, interleaved(values, length, count)) copies uniform or pitched rows, or a span, into that layout.
inline constexpr detail::interleave_function interleave{};

// deinterleave(interleaved(values, length, count), rows) copies them back.
inline constexpr detail::deinterleave_function deinterleave{};

WARPMEM_NAMESPACE_END
