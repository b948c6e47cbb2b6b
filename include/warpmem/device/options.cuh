// What a whole-array call may take in place of its stream.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <warpmem/thread/span.cuh>

WARPMEM_NAMESPACE_BEGIN

// `scratch` is device memory, of any alignment, that the call may use until its work ends. `call.scratch_bytes(the same
// arguments)` says how much it needs. Less is cudaErrorInvalidValue. With none, a call that needs some takes it from
// cudaMallocAsync.
struct options {
  cudaStream_t stream = nullptr;
  span<std::byte> scratch = {};
};

WARPMEM_NAMESPACE_END
