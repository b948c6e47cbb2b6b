// What a call needs of each kind of rows: its checks, its arrays, and the locator that finds a row in a kernel.
#pragma once

#include <warpmem/detail/host/interleaved.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <int N, class Rows>
struct piece_rows {
  Rows array;
};

// Equal rows. Each kind has these members.
template <class Rows>
struct row_kind {
  using operand = operand_of<Rows>;
  using offset = void;  // unless the rows are ragged
  static constexpr int piece_bytes = 0;
  static constexpr int word = 0;  // unless they are interleaved
  static constexpr bool is_equal = true;
  static constexpr bool anywhere = false;                     // whether rows may overlap, and come in any order
  static constexpr bool back_to_back = !operand::is_pitched;  // whether each row starts where the last ends

  static constexpr bool check() {
    constexpr bool rows = !array_traits<Rows>::is_array || operand::is_rows;
    static_assert(rows, "this call takes rows: write uniform(...), pitched(...), ragged(...) or slices(...)");
    return rows && check_input<Rows>();
  }

  static layout values(const Rows& rows) { return describe(rows); }
  static size_t count(const Rows& rows) { return describe(rows).count; }
  // The values' elements for each row. It is only an estimate of a row's length.
  static size_t mean(const Rows& rows) { return describe(rows).length; }
  static equal_locator locator(const Rows& rows) { return {describe(rows).pitch, describe(rows).length}; }
  // Whether `holds` is true of each array that says where the rows lie.
  template <class Test>
  static bool all_tables(const Rows&, Test) {
    return true;
  }
};

template <class Values>
struct rows_in_span {
  using operand = operand_of<Values>;
  using offset = void;
  static constexpr int piece_bytes = 0, word = 0;
  static constexpr bool is_equal = false, anywhere = false, back_to_back = false;

  static constexpr bool check() { return check_span<Values>(); }

  template <class Rows>
  static layout values(const Rows& rows) {
    return describe(unmarked(rows.values));
  }
};

template <class Values, int Word>
struct row_kind<interleaved_rows<Values, Word>> : rows_in_span<Values> {
  using rows_type = interleaved_rows<Values, Word>;
  static constexpr int word = rows_type::word;

  static layout values(const rows_type& rows) {
    layout all = describe(unmarked(rows.values));
    all.valid = all.valid && rows.sized();
    return all;
  }
  static size_t count(const rows_type& rows) { return rows.count; }
  static size_t mean(const rows_type& rows) { return rows.length; }
  template <class Test>
  static bool all_tables(const rows_type&, Test) {
    return true;
  }
};

template <class Offsets>
constexpr bool check_offsets() {
  using offset = value_of<Offsets>;
  constexpr bool is_span = check_span<Offsets>();
  constexpr bool integers = cuda::std::is_integral_v<offset> && (sizeof(offset) == 4 || sizeof(offset) == 8);
  static_assert(!is_span || integers, "offsets must be a span of 32- or 64-bit integers");
  return is_span && integers;
}

template <class Values, class Offsets>
struct row_kind<ragged_rows<Values, Offsets>> : rows_in_span<Values> {
  using rows_type = ragged_rows<Values, Offsets>;
  using offset = value_of<Offsets>;
  static constexpr bool back_to_back = true;

  static constexpr bool check() { return check_span<Values>() && check_offsets<Offsets>(); }

  // Arrow lets a column of no rows have no offsets.
  static size_t count(const rows_type& rows) { return max<size_t>(unmarked(rows.offsets).size(), 1) - 1; }
  static size_t mean(const rows_type& rows) { return unmarked(rows.values).size() / max<size_t>(count(rows), 1); }
  static ragged_locator<value_of<Offsets>> locator(const rows_type& rows) {
    return {unmarked(rows.offsets).data(), unmarked(rows.values).size()};
  }
  template <class Test>
  static bool all_tables(const rows_type& rows, Test holds) {
    return holds(describe(unmarked(rows.offsets)));
  }
};

template <class Values, class Bounds>
struct row_kind<sliced_rows<Values, Bounds>> : rows_in_span<Values> {
  using rows_type = sliced_rows<Values, Bounds>;
  static constexpr bool anywhere = true;

  static size_t count(const rows_type& rows) { return rows.count; }
  static size_t mean(const rows_type& rows) { return unmarked(rows.values).size() / max<size_t>(rows.count, 1); }
  static slice_locator<Bounds> locator(const rows_type& rows) { return {rows.bounds, unmarked(rows.values).size()}; }
  template <class Test>
  static bool all_tables(const rows_type&, Test) {
    return true;
  }
};

template <class Indices>
constexpr bool check_indices() {
  constexpr bool integers = cuda::std::is_integral_v<value_of<Indices>> && sizeof(value_of<Indices>) <= 8;
  static_assert(integers, "indices must be a span of integers");
  return check_span<Indices>() && integers;
}

template <class Rows>
constexpr bool check_located() {
  static_assert(row_kind<Rows>::word == 0, "this call cannot take interleaved rows: deinterleave them first");
  if constexpr (row_kind<Rows>::word != 0) {
    return false;
  } else {
    return row_kind<Rows>::check();
  }
}

template <class Rows, class Indices>
struct row_kind<picked_rows<Rows, Indices>> {
  using rows_type = picked_rows<Rows, Indices>;
  using inner = row_kind<Rows>;
  using operand = typename inner::operand;
  using offset = void;
  static constexpr int piece_bytes = inner::piece_bytes, word = 0;
  static constexpr bool is_equal = false, anywhere = true, back_to_back = false;

  static constexpr bool check() { return check_located<Rows>() && check_indices<Indices>(); }

  static layout values(const rows_type& rows) {
    layout all = inner::values(rows.rows);
    // No index could be right.
    all.valid = all.valid && (count(rows) == 0 || inner::count(rows.rows) != 0);
    return all;
  }
  static size_t count(const rows_type& rows) { return unmarked(rows.indices).size(); }
  static size_t mean(const rows_type& rows) { return inner::mean(rows.rows); }
  static auto locator(const rows_type& rows) {
    return picked_locator<decltype(inner::locator(rows.rows)), value_of<Indices>>{
        inner::locator(rows.rows), unmarked(rows.indices).data(), inner::count(rows.rows)};
  }
  template <class Test>
  static bool all_tables(const rows_type& rows, Test holds) {
    return holds(describe(unmarked(rows.indices))) && inner::all_tables(rows.rows, holds);
  }
};

// Rows under a mark or in pieces, as the `array` of a `Wrapper`.
template <class Rows>
struct wrapped_kind : row_kind<Rows> {
  using inner = row_kind<Rows>;

  template <class Wrapper>
  static layout values(const Wrapper& rows) {
    return inner::values(rows.array);
  }
  template <class Wrapper>
  static size_t count(const Wrapper& rows) {
    return inner::count(rows.array);
  }
  template <class Wrapper>
  static size_t mean(const Wrapper& rows) {
    return inner::mean(rows.array);
  }
  template <class Wrapper>
  static auto locator(const Wrapper& rows) {
    return inner::locator(rows.array);
  }
  template <class Wrapper, class Test>
  static bool all_tables(const Wrapper& rows, Test holds) {
    return inner::all_tables(rows.array, holds);
  }
};

template <class Rows, cache_mark Mark>
struct row_kind<marked<Rows, Mark>> : wrapped_kind<Rows> {
  using operand = typename row_kind<Rows>::operand::template remarked<Mark>;
};

template <int N, class Rows>
struct row_kind<piece_rows<N, Rows>> : wrapped_kind<Rows> {
  static constexpr int piece_bytes = N;
  static constexpr bool check() { return (N == 4 || N == 8 || N == 16) && row_kind<Rows>::check(); }
};

// Whether the rows' arrays are valid, and none overlaps `written`.
template <class Rows>
bool rows_avoid(const Rows& rows, const layout& written) {
  const auto avoids = [&](const layout& array) { return array.valid && !overlap(array, written); };
  return written.valid && avoids(row_kind<Rows>::values(rows)) && row_kind<Rows>::all_tables(rows, avoids);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
