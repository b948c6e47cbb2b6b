// Spans, and the marks that tell L2 how their bytes will be used.
#pragma once

#include <cuda/std/span>

#include <warpmem/detail/memory/span_traits.cuh>

WARPMEM_NAMESPACE_BEGIN

using cuda::std::span;

// Marks a span or rows in global memory as passing through once, so that L2 gives up their lines first. It serves
// inputs and outputs, changes no result, and does nothing below sm_80.
template <class Array>
WARPMEM_HOST_DEVICE detail::marked<Array, detail::cache_mark::read_once> read_once(Array array) {
  return {array};
}

// Marks them as needed again soon, so that L2 gives up their lines last. The lines stay so marked until `unpin`.
template <class Array>
WARPMEM_HOST_DEVICE detail::marked<Array, detail::cache_mark::reused> reused(Array array) {
  return {array};
}

WARPMEM_NAMESPACE_END
