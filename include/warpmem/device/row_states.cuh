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
};

}  // namespace detail

// As the `init` of fold or transduce: row r starts from starts[r].
template <class Starts>
auto per_row(Starts starts) {
  return detail::state_spans<detail::value_of<Starts>>{detail::unmarked(starts), {}, false};
}

// The same, and its last state goes to finals[r]. The two may be one span.
template <class Starts, class Finals>
auto per_row(Starts starts, Finals finals) {
  static_assert(cuda::std::is_same_v<detail::value_of<Starts>, detail::value_of<Finals>>,
                "per_row: starts and finals need one element type");
  return detail::state_spans<detail::value_of<Starts>>{detail::unmarked(starts), detail::writable(finals), true};
}

WARPMEM_NAMESPACE_END
