#include "executor/device.hpp"

#include <algorithm>

#include "executor/instructions/opcodes.hpp"
#include "executor/machine/launch.hpp"

namespace warpmem::executor {

loaded_module& device::load(std::vector<std::string> texts) {
  constexpr std::uint64_t code_bytes_per_module = 1 << 24;
  const std::uint64_t code_address = address_map::code + modules_.size() * code_bytes_per_module;
  return modules_.emplace_back(std::move(texts), supported_instructions, *this, code_address);
}

void device::reset() {
  memory().release_all_but_variables();
  textures.clear();
  has_used_heap = false;
  for (const loaded_module& each : modules_) each.write_initial_values(true);
}

std::uint64_t device::clear_grid_workspace() {
  constexpr std::size_t size = 64;
  if (grid_workspace_ == nullptr) {
    grid_workspace_ = memory().allocate(size, memory_kind::variable, "of the grid barrier");
  }
  if (grid_workspace_ == nullptr) throw std::bad_alloc();
  std::fill_n(grid_workspace_->host, size, std::byte{0});
  return grid_workspace_->address;
}

launch_outcome device::launch(const kernel& code, const launch_config& config, std::span<const std::byte> parameters,
                              std::span<observer* const> observers) {
  const std::uint64_t grid_workspace = config.is_cooperative ? clear_grid_workspace() : 0;
  return run_launch(*this, code, config, parameters, grid_workspace, observers);
}

}  // namespace warpmem::executor
