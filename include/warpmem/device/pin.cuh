// pin and unpin: the eviction priority of a whole array, in stream order.
#pragma once

#include <warpmem/detail/pin/launch.cuh>

WARPMEM_NAMESPACE_BEGIN

// pin(span) brings a span into L2, marked to be evicted last. It costs a launch and a read of the span, which `l2_pin`
// does not.
inline constexpr detail::priority_function<cuda::access_property::persisting> pin{};

// unpin(span) returns its lines to normal priority.
inline constexpr detail::priority_function<cuda::access_property::normal> unpin{};

WARPMEM_NAMESPACE_END
