// copy, gather and scatter.
#pragma once

#include <warpmem/detail/move/launch.cuh>
#include <warpmem/device/transform.cuh>

WARPMEM_NAMESPACE_BEGIN

// copy(in, out): out[i] = in[i]. Each side is a span, or uniform or pitched rows, and the two do not overlap.
inline constexpr detail::copy_function copy{};

// gather(in, indices, out): out[i] = in[indices[i]]. If either side is rows, whole rows move.
inline constexpr detail::indexed_move_function<detail::move_kind::gather> gather{};

// scatter(in, indices, out): out[indices[i]] = in[i]. If either side is rows, whole rows move. A repeated index leaves
// its record an unspecified mix of those sent there.
inline constexpr detail::indexed_move_function<detail::move_kind::scatter> scatter{};

WARPMEM_NAMESPACE_END
