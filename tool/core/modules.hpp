// Device code that a door has handed over. It is loaded when one of its kernels or variables is first used.
#pragma once

#include <optional>

#include "core/device.hpp"
#include "sass/footprint.hpp"
#include "sass/image.hpp"
#include "support/protocol.hpp"

namespace warpmem::core {

class module {
 public:
  // Fatbins that are linked together, the result of the linking first. Each span starts with one, and stays valid.
  explicit module(std::vector<std::span<const std::byte>> fatbins) : fatbins_(std::move(fatbins)) {}
  explicit module(sass::device_code code) : code_(std::move(code)) {}

  // Throws call_error if the device could run none of its code.
  executor::loaded_module& load();

  // What ptxas makes of one of the kernels for a target such as "sm_90".
  [[nodiscard]] support::assembly assemble(const executor::kernel& code, const std::string& target) const;

  // From the machine code that the program carries for this device, or else from ptxas.
  const sass::footprint& footprint(const executor::kernel& code);

 private:
  [[nodiscard]] sass::footprint find_footprint(const executor::kernel& code) const;

  std::vector<std::span<const std::byte>> fatbins_;
  sass::device_code code_;  // the device takes its texts
  executor::loaded_module* loaded_ = nullptr;
  std::map<const executor::kernel*, sass::footprint> footprints_;
};

struct kernel {
  module* owner = nullptr;
  std::string name;
  std::optional<int> max_dynamic_shared_bytes;  // once the program has set it
  int preferred_carveout = -1;

  [[nodiscard]] const executor::kernel& code() const { return owner->load().kernel(name); }
  // The first call may take as long as ptxas does.
  [[nodiscard]] const sass::footprint& footprint() const { return owner->footprint(code()); }
};

}  // namespace warpmem::core
