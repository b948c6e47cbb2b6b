// What a step must be, and warnings of the slips that compile and give wrong results.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Step, class State, class = void>
inline constexpr bool has_done = false;
template <class Step, class State>
inline constexpr bool
    has_done<Step, State, cuda::std::void_t<decltype(cuda::std::declval<Step&>().done(cuda::std::declval<State&>()))>> =
        true;

// A braced temporary binds to a parameter that is a value or a const reference. It binds to no `State&` and deduces no
// `auto`, so this never compiles the body of a generic step.
template <class Void, class Step, class State, class... Values>
inline constexpr bool takes_temporary = false;
template <class Step, class State, class... Values>
inline constexpr bool takes_temporary<cuda::std::void_t<decltype(cuda::std::declval<Step&>()(
                                          {cuda::std::declval<State>()}, cuda::std::declval<const Values&>()...))>,
                                      Step, State, Values...> = true;

// Finds an overload that takes `State&`, in a step that has another for folds.
template <class State, class Result, class Owner, class... Values>
WARPMEM_DEVICE void pick_reference(Result (Owner::*)(State&, Values...) const);
template <class State, class Result, class Owner, class... Values>
WARPMEM_DEVICE void pick_reference(Result (Owner::*)(State&, Values...));

template <class Step, class State, class = void>
inline constexpr bool takes_reference = false;
template <class Step, class State>
inline constexpr bool takes_reference<Step, State, decltype(pick_reference<State>(&Step::operator()))> = true;

// Finds an `auto` state, by asking the call operator for the signature that takes the state by value.
template <class Member, class Step, class = void>
inline constexpr bool has_call = false;
template <class Member, class Step>
inline constexpr bool has_call<Member, Step, cuda::std::void_t<decltype(static_cast<Member>(&Step::operator()))>> =
    true;

template <class Step, class State, class... Values>
WARPMEM_DEVICE constexpr bool copies_state() {
  if constexpr (takes_temporary<void, Step, State, Values...>) {
    return !takes_reference<Step, State>;
  } else if constexpr (cuda::std::is_class_v<Step>) {
    using result = cuda::std::invoke_result_t<Step&, State&, const Values&...>;
    return has_call<result (Step::*)(State, Values...) const, Step>;
  } else {
    return false;
  }
}

template <class State, class Result>
WARPMEM_DEVICE constexpr bool is_narrower() {
  if constexpr (cuda::std::is_arithmetic_v<State> && cuda::std::is_arithmetic_v<Result>) {
    return sizeof(State) < sizeof(Result) ||
           (cuda::std::is_integral_v<State> && cuda::std::is_floating_point_v<Result>);
  } else {
    return false;
  }
}

#ifdef WARPMEM_NO_STEP_WARNINGS
#define WARPMEM_WARNING(message)
#else
#define WARPMEM_WARNING(message) [[deprecated(message " (WARPMEM_NO_STEP_WARNINGS silences this)")]]
#endif

template <class Step>
WARPMEM_WARNING(
    "transduce: this step cannot change its state, so every element sees the first: take the state as State&")
WARPMEM_DEVICE constexpr void state_is_copied() {}

template <class State, class Result>
WARPMEM_WARNING(
    "fold: the state is narrower than what the step returns, and loses bits at each step: give init, or the "
    "results if there is no finish, the step's type, or cast in the step")
WARPMEM_DEVICE constexpr void state_is_narrower() {}

#undef WARPMEM_WARNING

// CUDA 13.0's <cuda/std/tuple> turns deprecation warnings off and never on again.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_default 1444
#endif

// `Made` is what a transduce's step returns, and void for a fold.
template <class Step, class State, class Made, bool WarnsOfNarrowing, class... Values>
WARPMEM_DEVICE constexpr bool check_step() {
  if constexpr (cuda::std::is_void_v<Made>) {
    constexpr bool callable = cuda::std::is_invocable_r_v<State, Step&, const State&, const Values&...>;
    static_assert(callable,
                  "fold: step must take (state, element) and return the next state; with pieces<N> it takes "
                  "(state, piece<N>, count)");
    if constexpr (callable && WarnsOfNarrowing) {
      using result = cuda::std::decay_t<cuda::std::invoke_result_t<Step&, const State&, const Values&...>>;
      if constexpr (is_narrower<State, result>()) state_is_narrower<State, result>();
    }
    return callable;
  } else {
    constexpr bool callable = cuda::std::is_invocable_r_v<Made, Step&, State&, const Values&...>;
    static_assert(callable,
                  "transduce: step must take (state&, element) and return the output's element; with pieces<N> it "
                  "takes (state&, piece<N>, count) and returns a piece<N>");
    if constexpr (callable && !cuda::std::is_empty_v<State>) {
      if constexpr (copies_state<Step, State, Values...>()) state_is_copied<Step>();
    }
    return callable;
  }
}

#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif

}  // namespace detail
WARPMEM_NAMESPACE_END
