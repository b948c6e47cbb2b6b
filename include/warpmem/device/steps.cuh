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
