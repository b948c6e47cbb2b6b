// How a `combining` step cuts a row. A part's summary is its state from the identity.
#pragma once

#include <warpmem/detail/parts/part_walker.cuh>
#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/device/steps.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A transduce's step as a fold's.
template <class Step>
struct without_output {
  Step& step;

  template <class State, class... Values>
  WARPMEM_DEVICE State operator()(State state, const Values&... values) const {
    static_cast<void>(step(state, values...));
    return state;
  }
};

// An algebra says what stands for a part of a row (its summary), how the summaries of adjacent parts join, and what a
// summary makes of the state before its part. Lengths are in elements, and no part is empty.
template <class State, class Combine>
struct combining_algebra {
  using summary = State;
  template <class Rows>
  using walker_for = part_walker<Rows>;

  State empty;
  Combine combine;

  template <class Walker, class Step>
  static WARPMEM_DEVICE constexpr bool check() {
    constexpr bool unbounded = !has_done<staged_type<Step>, State>;
    static_assert(unbounded, "combining: the step cannot declare done(), since its parts run at the same time");
    constexpr bool callable = cuda::std::disjunction_v<takes<size_t>, takes<>>;
    static_assert(callable,
                  "combining: combine must take (left, right) or (left, right, right_length), and return the state");
    return unbounded && callable;
  }

  static WARPMEM_DEVICE constexpr bool needs_length() { return takes<size_t>::value; }
  static WARPMEM_DEVICE constexpr bool joins_cheaply() { return !needs_length(); }
  static WARPMEM_DEVICE void require_state(const State&) {}
  WARPMEM_DEVICE summary identity() const { return empty; }

  // The fold's step that makes summaries, from the staged step.
  template <class Walker, class Step>
  static WARPMEM_DEVICE decltype(auto) summariser(Step& step) {
    if constexpr (Walker::writes) {
      return without_output<Step>{step};
    } else {
      return (step);
    }
  }

  WARPMEM_DEVICE summary join(const summary& left, const summary& right, [[maybe_unused]] size_t right_length) const {
    Combine call = combine;
    if constexpr (needs_length()) {
      return static_cast<State>(call(left, right, right_length));
    } else {
      return static_cast<State>(call(left, right));
    }
  }

  WARPMEM_DEVICE State apply(const State& state, const summary& part, size_t length) const {
    return join(state, part, length);
  }

 private:
  template <class... Length>
  using takes = cuda::std::is_invocable_r<State, Combine&, const State&, const State&, Length...>;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
