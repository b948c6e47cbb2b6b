// Events mark a place in a stream, or in a capture.
#pragma once

#include "core/device.hpp"

namespace warpmem::core {

cudaError_t create_event(cudaEvent_t* made, unsigned flags);
cudaError_t destroy_event(cudaEvent_t handle);
cudaError_t record_event(cudaEvent_t handle, cudaStream_t in, unsigned flags);
cudaError_t wait_for_event(cudaStream_t in, cudaEvent_t handle, unsigned flags);
cudaError_t synchronize_event(cudaEvent_t handle);
cudaError_t query_event(cudaEvent_t handle);

// The host's time between two events, which says nothing about a GPU's.
cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

}  // namespace warpmem::core
