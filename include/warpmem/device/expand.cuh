// measure and expand: rows whose length changes.
#pragma once

#include <warpmem/detail/expand/launch.cuh>
#include <warpmem/device/sequences.cuh>

WARPMEM_NAMESPACE_BEGIN

// measure(rows, offsets): the offsets that the rows would have back to back.
// measure(rows, init, step, [finish,] offsets): the offsets of what `expand` would write with this step.
//
// `offsets` has one more integer than there are rows, of 32 or 64 bits, and its first becomes 0. A total that they
// cannot hold stops the kernel with an assertion.
inline constexpr detail::measure_function measure{};

// expand(rows, init, step, [finish,] ragged(out, offsets)): for each row, in order, step(state&, value, put), and then
// finish(state&, put). Each put(x) appends x to the row's output, which must come to the length that `offsets` gives.
//
// The type of `put` is the library's, so the step is a template or a generic lambda. It may be called more than once
// for an element, and changes nothing but its state. With a step from `finite`, long rows are cut into parts.
inline constexpr detail::expand_function expand{};

WARPMEM_NAMESPACE_END
