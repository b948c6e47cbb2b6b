// transform: out[i] = op(in[i]), over one or several inputs and outputs. This is the quickest header to compile.
// An op that stages a table also needs block/table.cuh.
#pragma once

#include <warpmem/detail/transform/launch.cuh>

WARPMEM_NAMESPACE_BEGIN

using cuda::std::tuple;

// transform(in, out, op): out[i] = op(in[i]).
// transform(tuple{a, b}, tuple{x, y}, op): tie(x[i], y[i]) = op(a[i], b[i]).
//
// Each array is a span, or uniform or pitched rows. An output may be exactly an input with elements of its size.
inline constexpr detail::transform_function transform{};

WARPMEM_NAMESPACE_END
