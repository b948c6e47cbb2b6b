// The kernels and variables that a program registers before main(). A module is loaded when one of them is first used.
#pragma once

#include "runtime/state.hpp"

namespace warpmem::runtime {

struct binary;

struct registered_kernel {
  binary* owner = nullptr;
  std::string name;
  std::optional<int> max_dynamic_shared_bytes;  // once the program has set it
  int preferred_carveout = -1;

  [[nodiscard]] const executor::kernel& code() const;
};

// By the address of the host's stub, or by a cudaKernel_t. Null if there is none.
registered_kernel* find_kernel(const void* function);
// By the address of the host's shadow of it.
const executor::allocation* find_variable(const void* symbol);

}  // namespace warpmem::runtime
