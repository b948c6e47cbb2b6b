// Device code that a door has handed over. It is loaded when one of its kernels or variables is first used.
#pragma once

#include <optional>

#include "core/device.hpp"

namespace warpmem::core {

class module {
 public:
  // Fatbins that are linked together. Each span starts with one, and stays valid.
  explicit module(std::vector<std::span<const std::byte>> fatbins) : fatbins_(std::move(fatbins)) {}

  executor::loaded_module& load();

 private:
  std::vector<std::span<const std::byte>> fatbins_;
  executor::loaded_module* loaded_ = nullptr;
};

struct kernel {
  module* owner = nullptr;
  std::string name;
  std::optional<int> max_dynamic_shared_bytes;  // once the program has set it
  int preferred_carveout = -1;

  [[nodiscard]] const executor::kernel& code() const { return owner->load().kernel(name); }
};

}  // namespace warpmem::core
