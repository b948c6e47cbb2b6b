#include "core/modules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/command.hpp"
#include "sass/cubin.hpp"

namespace warpmem::core {
namespace {

// A launch often needs the same machine code twice in a row: for its limits, and then for the recorder.
struct last_assembly {
  const executor::kernel* code = nullptr;
  std::string target;
  support::assembly result;

  // With -G, ptxas may assemble the whole module whichever kernel it is asked for, and that takes seconds.
  [[nodiscard]] bool holds(const executor::kernel& wanted) const {
    if (code == nullptr || code->module != wanted.module) return false;
    return code == &wanted ||
           (wanted.module->is_debug() &&
            result.messages.find("entry function '" + wanted.source->name + "'") != std::string::npos);
  }
};

sass::device_code read_registered(const std::vector<std::span<const std::byte>>& fatbins) {
  using enum sass::image_error::cause;
  const unsigned device = state().gpu.architecture;
  try {
    sass::device_code code = sass::read_fatbins(fatbins, device);
    if (code.foreign_architecture != 0) {
      tell_command(support::warning{fmt::format(
          "the program has machine code for sm_{0} alone. It runs here, but would not on sm_{1}. Use --arch sm_{0}",
          code.foreign_architecture, device)});
    }
    return code;
  } catch (const sass::image_error& error) {
    if (error.why == no_ptx) throw executor::unsupported(error.what());
    if (error.why == newer_ptx) throw call_error{cudaErrorNoKernelImageForDevice, error.what()};
    throw;
  }
}

// For lack of machine code. So few registers never limit a launch.
sass::footprint estimate_footprint(const executor::kernel& code) {
  constexpr std::uint32_t registers = 32;
  std::uint32_t alignment = 1;
  for (const ptx::variable& each : code.module->variables()) {
    if (each.is_extern && each.space == ptx::state_space::shared) alignment = std::max(alignment, each.alignment);
  }
  const std::uint32_t shared_bytes = (code.static_shared_bytes + alignment - 1) / alignment * alignment;
  return {registers, shared_bytes, code.routines.front().local_bytes, 1};
}

}  // namespace

executor::loaded_module& module::load() {
  if (loaded_ != nullptr) return *loaded_;
  if (!fatbins_.empty()) code_ = read_registered(fatbins_);
  loaded_ = &state().device.load(std::move(code_.texts));
  loaded_->allows_fusion = code_.allows_fusion;
  return *loaded_;
}

support::assembly module::assemble(const executor::kernel& code, const std::string& target) const {
  auto& last = global<last_assembly>();
  if (!last.holds(code) || last.target != target) {
    last = {&code, target,
            ask_command({code.module->text(), code.source->name, target, code.module->is_debug(), code_.max_registers,
                         code_.ptxas})};
  }
  return last.result;
}

const sass::footprint& module::footprint(const executor::kernel& code) {
  if (!footprints_.contains(&code)) footprints_.emplace(&code, find_footprint(code));
  return footprints_.at(&code);
}

sass::footprint module::find_footprint(const executor::kernel& code) const {
  const std::string& name = code.source->name;
  const unsigned device = state().gpu.architecture;
  try {
    const auto found = code_.cubin.empty() ? std::nullopt : sass::read_footprint(code_.cubin, device, name);
    if (found) return *found;
  } catch (const sass::cubin_error& error) {
    throw support::failure(std::string("damaged cubin: ") + error.what());
  }
  // The PTX's own target keeps a suffix, as in sm_90a.
  const bool is_native = code.module->architecture() == device;
  const support::assembly made = assemble(code, is_native ? code.module->target() : fmt::format("sm_{}", device));
  sass::footprint estimate = estimate_footprint(code);
  const auto found = made.error.empty() ? sass::read_footprint(made.cubin, device, name) : std::nullopt;
  if (!found) {
    tell_command(support::warning{"a kernel's registers are unknown, so they limit no launch: " + made.error});
    return estimate;
  }
  if (made.is_linked) return *found;
  estimate.registers = found->registers;
  return estimate;
}

}  // namespace warpmem::core
