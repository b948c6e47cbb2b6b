#pragma once

#include "executor/device.hpp"

namespace warpmem::executor {

// Lowers a kernel and every function that it may call.
kernel lower_kernel(const loaded_module& module, loaded_module::function_reference entry);

}  // namespace warpmem::executor
