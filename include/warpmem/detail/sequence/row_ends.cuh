// A kernel's view of `init`, `finish` and the results.
#pragma once

#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/detail/walk/walker.cuh>
#include <warpmem/device/row_states.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Init>
struct init_traits {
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
  using state_type = State;

  cuda::std::conditional_t<PerRow, state_spans<State>, State> init;
  Finish finisher;
  Result* results;

  // Whether a kernel can run `Step` between these ends. If not, a static_assert has failed for each mistake.
  template <class Walker, class Step>
  static WARPMEM_DEVICE constexpr bool check() {
    using ready = staged_type<Step>;
    static_assert(!has_done<Step, State> || has_done<ready, State>,
                  "a step whose stage() returns another must declare done() on that one");
    constexpr bool finishes =
        cuda::std::disjunction_v<cuda::std::is_same<Finish, no_finish>,
                                 cuda::std::is_invocable_r<Result, Finish&, const State&, size_t>>;
    static_assert(finishes, "fold: finish must take (state, length) and return the results' element type");
    return finishes && Walker::template check<ready, State>();
  }

  // What to walk with, for the staged step.
  template <class Step>
  static WARPMEM_DEVICE Step& adapt(Step& step) {
    return step;
  }

  // Whether the row is now left to other kernels, which cut it into parts. It is asked once of each row that has
  // elements.
  static WARPMEM_DEVICE bool defer(size_t /*row*/, size_t /*length*/) { return false; }

  WARPMEM_DEVICE State start(size_t row) const {
    if constexpr (PerRow) {
      return init.start(row);
    } else {
      return init;
    }
  }

  WARPMEM_DEVICE void finish(size_t row, const State& state, [[maybe_unused]] size_t length) const {
    if constexpr (PerRow) {
      if (init.keeps_finals) put(init.finals.data(), row, state);
    }
    if constexpr (!cuda::std::is_same_v<Finish, no_finish>) {
      Finish call = finisher;
      put(results, row, static_cast<Result>(call(state, length)));
    } else if constexpr (!cuda::std::is_void_v<Result>) {
      put(results, row, state);
    }
  }

  template <class T>
  static WARPMEM_DEVICE void put(T* array, size_t row, const T& value) {
    // Rows end out of order, but their neighbours follow soon enough for L2 to merge the stores.
    reinterpret_cast<uninitialized<T>*>(array)[row].set(value);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
