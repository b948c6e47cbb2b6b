// copy, pad, gather, scatter and transpose.
#pragma once

#include <warpmem/detail/scatter/launch.cuh>
#include <warpmem/detail/transpose/launch.cuh>
#include <warpmem/device/transform.cuh>

WARPMEM_NAMESPACE_BEGIN

// copy(in, out): out[i] = in[i]. Each side is a span, or uniform or pitched rows, and the two do not overlap.
//
// copy(rows, out_rows) copies each row to the row of the same number, which must have its length. `rows` may also be
// ragged, slices or a pick, and `out_rows` ragged or slices that do not overlap.
inline constexpr detail::copy_function copy{};

// pad(rows, fill, out_rows) is that copy, but it cuts or fills each row to its target's length.
inline constexpr detail::pad_function pad{};

// gather(in, indices, out): out[i] = in[indices[i]]. If either side is rows, whole rows move.
inline constexpr detail::gather_function gather{};

// scatter(in, indices, out): out[indices[i]] = in[i]. If either side is rows, whole rows move. A repeated index leaves
// its record an unspecified mix of those sent there. Given scratch memory, a large random scatter runs in passes.
inline constexpr detail::scatter_function scatter{};

// transpose(in_rows, out_rows): out[c][r] = in[r][c], for uniform or pitched rows. One side may be a span.
inline constexpr detail::transpose_function transpose{};

WARPMEM_NAMESPACE_END
