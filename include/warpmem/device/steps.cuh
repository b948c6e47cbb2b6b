// Steps that let `fold` and `transduce` cut a long row into parts, so that even one row fills the GPU.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Step, class Identity, class Combine>
struct combining_step {
  Step step;
  Identity identity;
  Combine combine;
};

template <int States, class Step>
struct finite_step {
  Step step;
};

inline constexpr int max_finite_states = 16;

// `Unit` is the bytes that one step takes.
template <int States, size_t Unit, class State>
constexpr bool check_finite() {
  constexpr bool bytes = Unit == 1, integer = cuda::std::is_integral_v<State> || cuda::std::is_enum_v<State>;
  static_assert(bytes, "finite: the elements must be one byte each, and not in pieces");
  static_assert(integer, "finite: the state must be an integer");
  return bytes && integer && States >= 1 && States <= max_finite_states;
}

}  // namespace detail

// A step whose parts can be joined: state = combine(left, right) or combine(left, right, right_length), where `right`
// is the state after stepping through `right_length` elements from `identity`. `combine` need not be commutative.
//
// `init` applies once, leftmost. The step may be called more than once for an element, and cannot declare `done`.
template <class Step, class Identity, class Combine>
constexpr detail::combining_step<Step, Identity, Combine> combining(Step step, Identity identity, Combine combine) {
  return {step, identity, combine};
}

// A pure step over one-byte elements, whose state is an integer below `States`. Kernels tabulate it, so it may be
// called on any state and byte. A row that reaches a state out of range stops the kernel with an assertion.
template <int States, class Step>
constexpr detail::finite_step<States, Step> finite(Step step) {
  static_assert(States >= 1 && States <= detail::max_finite_states, "finite<States>: States is 1 to 16");
  return {step};
}

WARPMEM_NAMESPACE_END
