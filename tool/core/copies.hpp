// Copies and fills. Each is a box of one to three dimensions.
#pragma once

#include "core/streams.hpp"

namespace warpmem::core {

// These check their arguments and give the work for a graph's node.
cudaError_t prepare_copy(const cudaMemcpy3DParms& copy, operation& made);
cudaError_t prepare_fill(const cudaMemsetParams& fill, operation& made);

// Either does nothing for an empty box.
cudaError_t submit_copy(const cudaMemcpy3DParms& copy, cudaStream_t in);
cudaError_t submit_fill(const cudaPitchedPtr& to, int value, const cudaExtent& size, cudaStream_t in);
// One with elements of 1, 2 or 4 bytes.
cudaError_t submit_pattern(const cudaMemsetParams& fill, cudaStream_t in);

// The blocking twins of those: `submit` gives one of them to a default stream, which may not be capturing.
cudaError_t copy_and_wait(cudaStream_t in, const std::function<cudaError_t()>& submit);
// A fill of device memory does not wait.
cudaError_t fill_by_default(cudaStream_t in, const std::function<cudaError_t()>& submit);

// A copy of `height` rows of `width` bytes.
cudaMemcpy3DParms flat_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind);

}  // namespace warpmem::core
