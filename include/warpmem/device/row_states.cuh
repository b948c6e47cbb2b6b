// Where each row's state comes from, and where it goes.
#pragma once

#include <warpmem/device/rows.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class State>
struct state_spans {
  span<const State> starts;
  span<State> finals;
  bool keeps_finals;
  bool counts = false;  // whether the starts are an `iota`, and so have a size but no memory

  WARPMEM_DEVICE State start(size_t row) const {
    if constexpr (cuda::std::is_arithmetic_v<State>) {
      if (counts) return static_cast<State>(row);
    }
    return starts.data()[row];
  }
};

template <class Starts>
auto starting_from(Starts starts) {
  return state_spans<value_of<Starts>>{unmarked(starts), {}, false};
}

template <class T>
state_spans<T> starting_from(counting_array<T> starts) {
  return {{reinterpret_cast<const T*>(counting_origin), starts.count}, {}, false, true};
}

}  // namespace detail

// As the `init` of a call that steps through rows: row r starts from starts[r], of a span or an `iota`.
template <class Starts>
auto per_row(Starts starts) {
  return detail::starting_from(starts);
}

// The same, and its last state goes to finals[r]. The two may be one span.
template <class Starts, class Finals>
auto per_row(Starts starts, Finals finals) {
  auto states = detail::starting_from(starts);
  static_assert(cuda::std::is_same_v<detail::value_of<decltype(states.finals)>, detail::value_of<Finals>>,
                "per_row: starts and finals need one element type");
  states.finals = detail::writable(finals);
  states.keeps_finals = true;
  return states;
}

WARPMEM_NAMESPACE_END
