// What the emulated device says of itself: the limits of a real GPU of its architecture, with few multiprocessors.
#pragma once

#include "runtime/state.hpp"

namespace warpmem::runtime {

int attribute(cudaDeviceAttr name);
std::size_t total_memory();
std::string device_name();

// These two depend on the major version of the runtime that is being stood in for.
int runtime_version();
cudaError_t bad_configuration_error();

}  // namespace warpmem::runtime
