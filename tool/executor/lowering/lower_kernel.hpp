#pragma once

#include "executor/lowering/loaded_module.hpp"

namespace warpmem::executor {

// Lowers a kernel and every function that it may call.
kernel lower_kernel(const loaded_module& module, const instruction_set& instructions,
                    loaded_module::function_reference entry);

}  // namespace warpmem::executor
