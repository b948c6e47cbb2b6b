// The executor's entry point: load PTX, allocate memory, launch kernels.
#pragma once

#include "executor/instructions/soft_float.hpp"
#include "executor/lowering/loaded_module.hpp"
#include "executor/machine/errors.hpp"
#include "executor/machine/resources.hpp"
#include "executor/machine/tensor_map.hpp"

namespace warpmem::executor {

// Not thread-safe.
class device : public device_resources {
 public:
  // Throws ptx::syntax_error.
  loaded_module& load(std::vector<std::string> texts);
  // Frees all allocations, and gives variables their initial values again.
  void reset();

  // Runs a kernel to its end. `parameters` is laid out as kernel::parameters says, and the configuration is one that
  // a GPU accepts. Each event goes to the observers in their order. Throws fault or unsupported.
  launch_outcome launch(const kernel& code, const launch_config& config, std::span<const std::byte> parameters,
                        std::span<observer* const> observers = {});

 private:
  std::uint64_t clear_grid_workspace();

  const allocation* grid_workspace_ = nullptr;
  std::deque<loaded_module> modules_;
};

}  // namespace warpmem::executor
