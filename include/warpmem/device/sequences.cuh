// fold and transduce: one stateful sequence a thread.
#pragma once

#include <warpmem/detail/fold/launch.cuh>
#include <warpmem/device/interleave.cuh>

WARPMEM_NAMESPACE_BEGIN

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
// `init` is one value or `per_row(...)`. A step that declares `done(state)` is not called once that holds. With
// a step from `combining` or `finite`, long rows are cut into parts.
inline constexpr detail::fold_function fold{};

// transduce(rows, init, step, out): for each row, in order, out[i] = step(state&, values[i]).
//
// For ragged and interleaved rows `out` is indexed like the values, and what lies outside the rows stays untouched. It
// may be exactly the values, if the elements have one size.
inline constexpr detail::transduce_function transduce{};

WARPMEM_NAMESPACE_END
