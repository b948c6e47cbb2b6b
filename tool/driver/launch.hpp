// A launch as the driver's calls describe it, for a stream or for a graph.
#pragma once

#include "core/launches.hpp"
#include "driver/api.hpp"

namespace warpmem::driver {

// The arguments come one by one in `request`, or packed in `extra`. Calls `submit` with them one by one.
cudaError_t with_arguments(core::launch_request request, void** extra,
                           const std::function<cudaError_t(const core::launch_request&)>& submit);

}  // namespace warpmem::driver
