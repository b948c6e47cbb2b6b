// The kernels and variables that a program registers before main().
#pragma once

#include "core/libraries.hpp"

namespace warpmem::cudart {

// By the address of the host's stub, or by a cudaKernel_t.
using core::find_kernel;
// By the address of the host's shadow of it.
const executor::allocation* find_variable(const void* symbol);

}  // namespace warpmem::cudart
