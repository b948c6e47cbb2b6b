#include "core/modules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/command.hpp"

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

[[noreturn]] void refuse_without_ptx(const std::vector<ptx::fatbin_entry>& entries) {
  const unsigned device = state().gpu.architecture;
  const auto is_newer = [&](const ptx::fatbin_entry& each) { return each.architecture > device; };
  if (!entries.empty() && ptx::choose_cubin(entries, device) == nullptr) {
    const auto newer_ptx = std::ranges::find(entries, true, &ptx::fatbin_entry::is_ptx);
    if (newer_ptx != entries.end()) {
      throw call_error{cudaErrorNoKernelImageForDevice,
                       fmt::format("its PTX is for sm_{}, which is newer than the device. Rebuild it with -arch=sm_{}",
                                   newer_ptx->architecture, device)};
    }
  }
  const unsigned suggested = entries.empty() || is_newer(entries.back()) ? device : entries.back().architecture;
  throw executor::unsupported(
      fmt::format("the program has machine code but no PTX. Rebuild it with -arch=sm_{0}, or add -gencode "
                  "arch=compute_{0},code=compute_{0} "
                  "(with CMake: CMAKE_CUDA_ARCHITECTURES={0}, with no -real)",
                  suggested));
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
  const unsigned device = state().gpu.architecture;
  std::vector<std::string> texts;
  std::vector<ptx::fatbin_entry> all_entries;
  bool allows_fusion = true;
  for (const std::span<const std::byte>& each : fatbins_) {
    const std::vector<ptx::fatbin_entry> entries = ptx::read_fatbin(each);
    if (const ptx::fatbin_entry* chosen = ptx::choose_ptx(entries, device)) {
      texts.push_back(ptx::extract_text(*chosen));
      allows_fusion &= chosen->allows_fusion;
      max_registers_ = std::max(max_registers_, chosen->max_registers);
    }
    const ptx::fatbin_entry* cubin = ptx::choose_cubin(entries, device);
    if (cubin != nullptr && &each == &fatbins_.front()) cubin_ = *cubin;
    all_entries.insert(all_entries.end(), entries.begin(), entries.end());
  }
  if (texts.empty()) refuse_without_ptx(all_entries);
  loaded_ = &state().device.load(std::move(texts));
  loaded_->allows_fusion = allows_fusion;
  return *loaded_;
}

support::assembly module::assemble(const executor::kernel& code, const std::string& target) const {
  auto& last = global<last_assembly>();
  if (!last.holds(code) || last.target != target) {
    last = {&code, target,
            ask_command({code.module->text(), code.source->name, target, code.module->is_debug(), max_registers_})};
  }
  return last.result;
}

const sass::footprint& module::footprint(const executor::kernel& code) {
  if (!footprints_.contains(&code)) footprints_.emplace(&code, find_footprint(code));
  return footprints_.at(&code);
}

sass::footprint module::find_footprint(const executor::kernel& code) const {
  const std::string& name = code.source->name;
  if (cubin_) {
    if (const auto found = sass::read_footprint(ptx::extract(*cubin_), cubin_->architecture, name)) return *found;
  }
  const unsigned device = state().gpu.architecture;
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
