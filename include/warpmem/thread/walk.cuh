// The unit of a step that takes several bytes at a time.
#pragma once

#include <warpmem/thread/bytes.cuh>
#include <warpmem/thread/load_store.cuh>

WARPMEM_NAMESPACE_BEGIN

// What the step of `pieces<N>` takes and returns: N bytes of a row, the first in the lowest place.
template <int N>
using piece = cuda::std::conditional_t<N == 4, cuda::std::uint32_t,
                                       cuda::std::conditional_t<N == 8, cuda::std::uint64_t, bytes16>>;

WARPMEM_NAMESPACE_END
