// Any kind of rows as one description, and the checks of a `fold` or `transduce` on it.
#pragma once

#include <warpmem/detail/host/interleaved.cuh>
#include <warpmem/device/row_states.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <int N, class Rows>
struct piece_rows {
  Rows rows;
};

// Any kind of rows, as the calls below see them.
template <class Operand, class Offset = void, int Word = 0, int Piece = 0>
struct row_source {
  using value = typename Operand::value;
  using offset = Offset;
  static constexpr cache_mark mark = Operand::mark;
  static constexpr int word = Word, piece_bytes = Piece;  // `word` is 0 unless the rows are interleaved
  static constexpr bool is_equal = cuda::std::is_void_v<Offset> && Word == 0;
  template <int N, cache_mark Mark>
  using with = row_source<typename Operand::template remarked<Mark>, Offset, Word, N>;

  layout values, offsets;
  size_t length, count;
};

// The rows that lie under any marks and pieces.
template <class Rows>
struct bare_rows {
  static constexpr bool check() {
    constexpr bool rows = !array_traits<Rows>::is_array || operand_of<Rows>::is_rows;
    static_assert(rows, "fold and transduce take rows: write uniform(...), pitched(...) or ragged(...)");
    return rows && check_input<Rows>();
  }
};
template <class Rows, cache_mark Mark>
struct bare_rows<marked<Rows, Mark>> : bare_rows<Rows> {};
template <int N, class Rows>
struct bare_rows<piece_rows<N, Rows>> {
  static constexpr bool check() { return (N == 4 || N == 8 || N == 16) && bare_rows<Rows>::check(); }
};
template <class Values, int Word>
struct bare_rows<interleaved_rows<Values, Word>> {
  static constexpr bool check() { return check_span<Values>(); }
};
template <class Values, class Offsets>
struct bare_rows<ragged_rows<Values, Offsets>> {
  static constexpr bool check() {
    using offset = value_of<Offsets>;
    constexpr bool spans = check_span<Values>() && check_span<Offsets>();
    constexpr bool integers = cuda::std::is_integral_v<offset> && (sizeof(offset) == 4 || sizeof(offset) == 8);
    static_assert(!spans || integers, "ragged: offsets must be a span of 32- or 64-bit integers");
    return spans && integers;
  }
};

template <class Rows>
auto source_of(Rows rows) {
  const layout values = describe(rows);
  return row_source<operand_of<Rows>>{values, {}, values.length, values.count};
}

template <class Values, class Offsets>
auto source_of(ragged_rows<Values, Offsets> rows) {
  const layout values = describe(unmarked(rows.values)), offsets = describe(unmarked(rows.offsets));
  // Arrow lets a column of no rows have no offsets.
  return row_source<operand_of<Values>, value_of<Offsets>>{values, offsets, values.size(),
                                                           max<size_t>(offsets.size(), 1) - 1};
}

template <class Values, int Word>
auto source_of(interleaved_rows<Values, Word> rows) {
  layout values = describe(rows.values);
  values.valid = values.valid && rows.sized();
  return row_source<operand_of<Values>, void, rows.word>{values, {}, rows.length, rows.count};
}

template <int N, class Rows>
auto source_of(piece_rows<N, Rows> rows);

template <class Rows, cache_mark Mark>
auto source_of(marked<Rows, Mark> rows) {
  const auto in = source_of(rows.array);
  return
      typename decltype(in)::template with<decltype(in)::piece_bytes, Mark>{in.values, in.offsets, in.length, in.count};
}

template <int N, class Rows>
auto source_of(piece_rows<N, Rows> rows) {
  const auto in = source_of(rows.rows);
  return typename decltype(in)::template with<N, decltype(in)::mark>{in.values, in.offsets, in.length, in.count};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
