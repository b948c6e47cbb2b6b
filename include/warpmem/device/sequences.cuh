// fold and transduce: one stateful sequence a thread.
#pragma once

#include <warpmem/detail/sequence/interleaved_kernel.cuh>
#include <warpmem/detail/sequence/launch.cuh>
#include <warpmem/detail/sequence/row_ends.cuh>
#include <warpmem/device/interleave.cuh>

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

template <class Rows>
auto source_of(Rows rows) {
  static_assert(operand_of<Rows>::is_rows,
                "fold and transduce take rows: write uniform(...), pitched(...) or ragged(...)");
  const layout values = describe(rows);
  return row_source<operand_of<Rows>>{values, {}, values.length, values.count};
}

template <class Values, class Offsets>
auto source_of(ragged_rows<Values, Offsets> rows) {
  using offset = value_of<Offsets>;
  static_assert(cuda::std::is_integral_v<offset> && (sizeof(offset) == 4 || sizeof(offset) == 8),
                "ragged: offsets must be a span of 32- or 64-bit integers");
  const layout values = describe(unmarked(rows.values)), offsets = describe(unmarked(rows.offsets));
  // Arrow lets a column of no rows have no offsets.
  return row_source<operand_of<Values>, offset>{values, offsets, values.size(), max<size_t>(offsets.size(), 1) - 1};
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

// Checks the arrays of a call. `out` is the results of a fold, or else the output of a transduce, which alone may be
// the values themselves.
template <class Source, class Init>
bool check_sequences(const Source& in, const Init& init, const layout& out, bool may_be_in_place) {
  layout starts, finals;
  if constexpr (is_per_row<Init>) {
    starts = describe(init.starts);
    finals = describe(init.finals);
    if (starts.size() != in.count || (init.keeps_finals && finals.size() != in.count)) return false;
  }
  if (!in.values.valid || !in.offsets.valid || !starts.valid || !finals.valid || !out.valid) return false;
  if (overlap(out, in.values) && !(may_be_in_place && coincide(out, in.values))) return false;
  if (overlap(finals, starts) && !coincide(finals, starts)) return false;
  return !(overlap(out, in.offsets) || overlap(out, starts) || overlap(out, finals) || overlap(finals, in.values) ||
           overlap(finals, in.offsets));
}

template <class Out, cache_mark OutMark, class Source, class Ends, class Step>
cudaError_t launch_sequences(const Source& in, const layout& out, Ends ends, Step step, cudaStream_t stream) {
  using walk = walker<typename Source::value, Out, Source::piece_bytes>;
  if (in.count == 0) return cudaSuccess;
  const byte_range values{in.values.data, in.values.end()};
  if constexpr (Source::word != 0) {
    static_assert(Source::word * walk::in_size % walk::unit == 0,
                  "pieces<N>: N must divide an interleaved word's bytes");
    const bool aligned = misalignment(values.begin, 16) == 0 && misalignment(out.data, 16) == 0;
    return launch(aligned ? interleaved_kernel<walk, Source::word, true, Source::mark, OutMark, Ends, Step>
                          : interleaved_kernel<walk, Source::word, false, Source::mark, OutMark, Ends, Step>,
                  {ceil_div(in.count, interleaved_threads), interleaved_threads, stage_bytes<Step>}, stream,
                  {values, out.data, in.length, in.count}, ends, step);
  } else {
    using offset = typename Source::offset;
    using tile = sequence_tile<sequence_rows<walk, offset>, Source::mark, OutMark>;
    const typename tile::rows_type rows{
        values,    out.data,        in.count, reinterpret_cast<const offset*>(in.offsets.data),
        in.length, in.values.pitch, out.pitch};
    if constexpr (!tile::engine::fits) {
      return launch(sequence_kernel<tile, Ends, Step>,
                    {ceil_div(in.count, sequence_threads), sequence_threads, stage_bytes<Step>}, stream, rows, {}, ends,
                    step);
    } else {
      const layout arrays[] = {in.values, in.offsets, out};
      return sequence_launcher<tile, Ends, Step>::run(rows, !under_window(arrays, stream), ends, step, stream);
    }
  }
}

// Keeps a stream, even one written as 0, from being taken for `results`.
template <class T>
using not_stream =
    cuda::std::enable_if_t<!cuda::std::is_convertible_v<T, cudaStream_t> && !cuda::std::is_integral_v<T>, int>;

class fold_function {
 public:
  template <class Rows, class Init, class Step, class Results>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Results results,
                                       cudaStream_t stream = nullptr) const {
    using state = value_of<Results>;
    if constexpr (is_per_row<Init>) {
      static_assert(cuda::std::is_same_v<typename init_traits<Init>::state_type, state>,
                    "fold: without finish, per_row's states and the results need one type");
      return run<state>(rows, init, step, no_finish{}, results, stream);
    } else {
      static_assert(cuda::std::is_convertible_v<Init, state>,
                    "fold: without finish, init must convert to the results' type");
      return run<state>(rows, static_cast<state>(init), step, no_finish{}, results, stream);
    }
  }

  template <class Rows, class Init, class Step, class Finish, class Results, not_stream<Results> = 0>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Finish finish, Results results,
                                       cudaStream_t stream = nullptr) const {
    return run<typename init_traits<Init>::state_type>(rows, init, step, finish, results, stream);
  }

 private:
  template <class State, class Rows, class Init, class Step, class Finish, class Results>
  static cudaError_t run(Rows rows, Init init, Step step, Finish finish, Results results, cudaStream_t stream) {
    const auto in = source_of(rows);
    const auto target = writable(results);
    if (target.size() != in.count || !check_sequences(in, init, describe(target), false)) return cudaErrorInvalidValue;
    const row_ends<State, is_per_row<Init>, Finish, value_of<Results>> ends{init, finish, target.data()};
    return launch_sequences<void, cache_mark::none>(in, layout{}, ends, step, stream);
  }
};

struct transduce_function {
  template <class Rows, class Init, class Step, class Out>
  [[nodiscard]] cudaError_t operator()(Rows rows, Init init, Step step, Out out, cudaStream_t stream = nullptr) const {
    const auto in = source_of(rows);
    using source = decltype(in);
    using made = typename operand_of<Out>::value;
    static_assert(source::is_equal || !operand_of<Out>::is_rows,
                  "transduce: for ragged and interleaved rows, out is a span that is indexed like the values");
    static_assert(source::piece_bytes == 0 || sizeof(made) == sizeof(typename source::value),
                  "transduce: with pieces<N>, input and output elements need one size");
    layout arrays[] = {in.values, describe_output(out)};
    if (!conform(arrays) || !check_sequences(in, init, arrays[1], true)) return cudaErrorInvalidValue;
    const row_ends<typename init_traits<Init>::state_type, is_per_row<Init>, no_finish, void> ends{init, {}, nullptr};
    return launch_sequences<made, operand_of<Out>::mark>(in, arrays[1], ends, step, stream);
  }
};

}  // namespace detail

// Makes the step of fold or transduce `step(state, piece<N>, int count)`: N bytes at a time from each row's start, the
// last piece zero-filled past `count`. In transduce it returns a piece, of which `count` bytes are written.
template <int N, class Rows>
detail::piece_rows<N, Rows> pieces(Rows rows) {
  static_assert(N == 4 || N == 8 || N == 16, "pieces<N>: N is 4, 8 or 16");
  return {rows};
}

// fold(rows, init, step, results): for each row, in order, state = step(state, value); results[r] is the last state.
// fold(rows, init, step, finish, results): results[r] = finish(state, the row's length in elements).
//
// `init` is one value or `per_row(...)`. A step that declares `done(state)` is not called once that holds.
inline constexpr detail::fold_function fold{};

// transduce(rows, init, step, out): for each row, in order, out[i] = step(state&, values[i]).
//
// For ragged and interleaved rows `out` is indexed like the values, and what lies outside the rows stays untouched. It
// may be exactly the values, if the elements have one size.
inline constexpr detail::transduce_function transduce{};

WARPMEM_NAMESPACE_END
