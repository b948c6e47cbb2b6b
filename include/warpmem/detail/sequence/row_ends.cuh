// A kernel's view of `init`, `finish` and the results.
#pragma once

#include <warpmem/device/row_states.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Init>
struct init_traits {
  static_assert(!span_traits<Init>::is_span, "init is one value for all rows: for one a row, write per_row(starts)");
  using state_type = Init;
};

template <class State>
struct init_traits<state_spans<State>> {
  using state_type = State;
};

template <class Init>
inline constexpr bool is_per_row = !cuda::std::is_same_v<typename init_traits<Init>::state_type, Init>;

struct no_finish {};

// `Result` is void for a transduce.
template <class State, bool PerRow, class Finish, class Result>
struct row_ends {
  static_assert(check_element<State>());
  using state_type = State;

  cuda::std::conditional_t<PerRow, state_spans<State>, State> init;
  Finish finisher;
  Result* results;

  WARPMEM_DEVICE State start(size_t row) const {
    if constexpr (PerRow) {
      return init.starts.data()[row];
    } else {
      return init;
    }
  }

  WARPMEM_DEVICE void finish(size_t row, const State& state, [[maybe_unused]] size_t length) const {
    if constexpr (PerRow) {
      if (init.keeps_finals) put(init.finals.data(), row, state);
    }
    if constexpr (!cuda::std::is_same_v<Finish, no_finish>) {
      static_assert(cuda::std::is_invocable_r_v<Result, Finish&, const State&, size_t>,
                    "fold: finish must take (state, length) and return the results' element type");
      Finish call = finisher;
      put(results, row, static_cast<Result>(call(state, length)));
    } else if constexpr (!cuda::std::is_void_v<Result>) {
      put(results, row, state);
    }
  }

  template <class T>
  static WARPMEM_DEVICE void put(T* array, size_t row, const T& value) {
    // Rows end out of order, but their neighbours follow soon enough for L2 to merge the stores.
    // warpmem: allow(scattered-access, strided-access, struct-access)
    reinterpret_cast<uninitialized<T>*>(array)[row].set(value);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
