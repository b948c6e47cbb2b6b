// Checks a launch as a GPU would, and tells the command of one that is refused.
#pragma once

#include "core/kernels.hpp"
#include "core/streams.hpp"

namespace warpmem::core {

struct launch_request {
  const core::kernel* kernel = nullptr;  // null if the program named something that is no kernel
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  void** arguments = nullptr;
  bool is_cooperative = false;
  std::optional<cudaAccessPolicyWindow> window{};  // if it has none, it takes its stream's
};

// Gives the work, for a stream or for a graph's node.
cudaError_t prepare_launch(const launch_request& request, work& task);
cudaError_t submit_launch(launch_request request, cudaStream_t in);

}  // namespace warpmem::core
