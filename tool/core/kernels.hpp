// A kernel's attributes and occupancy, which follow from its machine code.
#pragma once

#include "core/modules.hpp"

namespace warpmem::core {

// The most threads that the kernel's __launch_bounds__ allow a block, if it has any.
std::optional<int> declared_max_threads(const core::kernel& kernel);
// The most that its registers allow.
int max_threads_for_registers(const core::kernel& kernel);
int max_dynamic_shared(const core::kernel& kernel);
// Whether so much dynamic shared memory and the kernel's static stay within `limit`. Only a close case needs ptxas.
bool fits_beside_static_shared(const core::kernel& kernel, std::size_t dynamic_shared, std::size_t limit);
int blocks_per_multiprocessor(const core::kernel& kernel, int threads, std::size_t dynamic_shared);

cudaError_t get_kernel_attributes(const core::kernel& kernel, cudaFuncAttributes* attributes);
cudaError_t set_kernel_attribute(core::kernel& kernel, cudaFuncAttribute name, int value);
cudaError_t get_occupancy(const core::kernel& kernel, int* blocks, int threads, std::size_t shared_bytes);
cudaError_t get_available_shared(const core::kernel& kernel, std::size_t* bytes, int blocks, int threads);

}  // namespace warpmem::core
