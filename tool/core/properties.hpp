// What the emulated device says of itself: the limits of a real GPU of its architecture, with few multiprocessors
// unless `explain` gives it those of a real card.
#pragma once

#include "core/device.hpp"

namespace warpmem::core {

int attribute(cudaDeviceAttr name);
std::size_t total_memory();
std::string device_name();

cudaError_t get_attribute(int* value, cudaDeviceAttr name);
cudaError_t get_limit(std::size_t* value, cudaLimit name);
cudaError_t set_limit(cudaLimit name, std::size_t value);
cudaError_t set_device_flags(unsigned flags);
cudaError_t get_device_flags(unsigned* flags);
cudaError_t set_cache_config(cudaFuncCache config);
cudaError_t get_cache_config(cudaFuncCache* config);
cudaError_t reset_device();

}  // namespace warpmem::core
