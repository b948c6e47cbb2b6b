// Kernel launches, function attributes and occupancy.
#pragma once

#include "core/modules.hpp"
#include "core/streams.hpp"

namespace warpmem::core {

struct launch_request {
  const core::kernel* kernel = nullptr;  // null if the program named something that is no kernel
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  void** arguments = nullptr;
  bool is_cooperative = false;
};

// Checks the request as a GPU would, and gives the work, for a stream or for a graph's node.
cudaError_t prepare_launch(const launch_request& request, work& task);
cudaError_t submit_launch(const launch_request& request, cudaStream_t in);

cudaError_t get_kernel_attributes(const core::kernel& kernel, cudaFuncAttributes* attributes);
cudaError_t set_kernel_attribute(core::kernel& kernel, cudaFuncAttribute name, int value);
cudaError_t get_occupancy(const core::kernel& kernel, int* blocks, int threads, std::size_t shared_bytes);
cudaError_t get_available_shared(const core::kernel& kernel, std::size_t* bytes, int blocks, int threads);

}  // namespace warpmem::core
