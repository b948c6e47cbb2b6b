// Interleaved rows, in which adjacent threads find adjacent words, and the conversions to and from them.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/host/layout.cuh>
#include <warpmem/detail/transpose/kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T, int Word>
inline constexpr int word_elements = Word != 0 ? Word : (16 % sizeof(T) == 0 ? 16 / static_cast<int>(sizeof(T)) : 1);

template <class Values, int Word>
struct interleaved_rows {
  static constexpr int word = word_elements<value_of<Values>, Word>;
  Values values;
  size_t length, count;

  bool sized() const {
    const size_t size = unmarked(values).size(), words = length / word + (length % word != 0);
    return words == 0 || count == 0 ? size == 0
                                    : size % word == 0 && size / word % count == 0 && size / word / count == words;
  }
};

template <bool Interleave, class Plain, class Values, int Word>
cudaError_t transpose(layout plain, interleaved_rows<Values, Word> rows, cudaStream_t stream) {
  static_assert(cuda::std::is_same_v<typename operand_of<Plain>::value, value_of<Values>>,
                "interleave and deinterleave need one element type on both sides");
  constexpr int bytes = rows.word * sizeof(value_of<Values>);
  constexpr cache_mark plain_mark = operand_of<Plain>::mark, interleaved_mark = mark_of<Values>;
  const layout interleaved = describe(rows.values);
  if (!plain.valid || !interleaved.valid || !rows.sized()) return cudaErrorInvalidValue;
  if (!plain.is_rows && plain.size() == rows.length * rows.count) plain.reshape(rows.length, rows.count);
  if (plain.length != rows.length || plain.count != rows.count || overlap(plain, interleaved))
    return cudaErrorInvalidValue;
  if (plain.size() == 0) return cudaSuccess;
  const layout& source = Interleave ? plain : interleaved;
  const size_t row_words = ceil_div(plain.row_bytes(), bytes);
  unsigned column_shift = 0;
  while (1u << column_shift < transpose_side<bytes>) ++column_shift;
  unsigned row_shift = column_shift;
  for (; transpose_side<bytes> == 32 && column_shift > 2 && row_words <= 1u << (column_shift - 1); --column_shift)
    ++row_shift;
  const size_t per_row = ceil_div(row_words, 1u << column_shift);
  const transpose_arguments args{plain.data,        interleaved.data, {source.data, source.end()},    plain.pitch,
                                 plain.row_bytes(), plain.count,      static_cast<unsigned>(per_row), column_shift,
                                 row_shift};
  return launch(transpose_kernel<bytes, Interleave, (Interleave ? plain_mark : interleaved_mark),
                                 (Interleave ? interleaved_mark : plain_mark)>,
                {per_row * ceil_div(plain.count, 1u << row_shift), transpose_threads}, stream, args);
}

struct interleave_function {
  template <class Rows, class Values, int Word>
  [[nodiscard]] cudaError_t operator()(Rows in, interleaved_rows<Values, Word> out,
                                       cudaStream_t stream = nullptr) const {
    describe_output(out.values);
    return transpose<true, Rows>(describe(in), out, stream);
  }
};

struct deinterleave_function {
  template <class Values, int Word, class Rows>
  [[nodiscard]] cudaError_t operator()(interleaved_rows<Values, Word> in, Rows out,
                                       cudaStream_t stream = nullptr) const {
    return transpose<false, Rows>(describe_output(out), in, stream);
  }
};

}  // namespace detail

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
