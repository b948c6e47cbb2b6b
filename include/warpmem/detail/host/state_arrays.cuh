// The checks of a call's `init`, and of the arrays that it may bring.
#pragma once

#include <warpmem/detail/host/row_kinds.cuh>
#include <warpmem/device/row_states.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Init>
constexpr bool check_init() {
  constexpr bool is_array = span_traits<Init>::is_span || operand_of<Init>::counts;
  static_assert(!is_array, "init is one value for all rows: for one a row, write per_row(starts)");
  return !is_array;
}

template <class State>
constexpr bool check_state() {
  return check_element<State>() && is_bitwise_copyable<State>::value;
}

// Empty, unless `init` is from `per_row`.
struct state_arrays {
  layout starts, finals;
  bool has_starts = false, has_finals = false;

  state_arrays() = default;
  template <class Init>
  explicit state_arrays(const Init&) {}
  template <class State>
  explicit state_arrays(const state_spans<State>& init)
      : starts(describe(init.starts)), finals(describe(init.finals)), has_starts(true), has_finals(init.keeps_finals) {
    if constexpr (cuda::std::is_arithmetic_v<State>) {
      if (init.counts) starts = describe(counting_array<State>{init.starts.size()});
    }
  }

  // What is written overlaps nothing else, except that finals may be their starts. The caller checks `out` against the
  // rows.
  template <class Rows>
  bool are_valid(const Rows& rows, const layout& out, const layout& scratch) const {
    const size_t count = row_kind<Rows>::count(rows);
    if ((has_starts && starts.size() != count) || (has_finals && finals.size() != count)) return false;
    if (!starts.valid || !out.valid || !rows_avoid(rows, finals) || !rows_avoid(rows, scratch)) return false;
    if (overlap(finals, starts) && !coincide(finals, starts)) return false;
    return !(overlap(out, starts) || overlap(out, finals) || overlap(scratch, starts) || overlap(scratch, finals) ||
             overlap(scratch, out));
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
