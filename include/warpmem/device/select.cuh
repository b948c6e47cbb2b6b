// split and filter: results whose count only the device knows.
//
// `count` is a span of one size_t that the device can write. It always gets the true number, and the calls write what
// fits. Read it before a call that needs to know it.
#pragma once

#include <warpmem/detail/select/launch.cuh>

WARPMEM_NAMESPACE_BEGIN

// split(values, is_end, offsets, count): a row ends after each value for which is_end(value) holds.
// split(values, init, finite<N>(step), offsets, count): a row ends where step(state&, value) returns true.
//
// A row includes its terminator, and a tail is a last row. The rows are ragged(values, offsets.first(count + 1)), and
// any other offsets stay as they were.
inline constexpr detail::split_function split{};

// filter(in, keep, out, count): the records for which keep(record) holds, in order. `in` is a span or an `iota`.
inline constexpr detail::filter_function filter{};

WARPMEM_NAMESPACE_END
