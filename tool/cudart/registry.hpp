// The kernels and variables that a program registers before main().
#pragma once

#include "core/modules.hpp"

namespace warpmem::cudart {

// By the address of the host's stub, or by a cudaKernel_t. Null if there is none.
core::kernel* find_kernel(const void* function);
// By the address of the host's shadow of it.
const executor::allocation* find_variable(const void* symbol);

}  // namespace warpmem::cudart
