#include "executor/device.hpp"

#include <algorithm>
#include <cstring>

#include "executor/lowering/lower_kernel.hpp"

namespace warpmem::executor {
namespace {

bool is_defined_in_memory(const ptx::variable& variable) {
  return !variable.is_extern &&
         (variable.space == ptx::state_space::global || variable.space == ptx::state_space::constant);
}

memory_kind kind_of(const ptx::variable& variable) {
  if (variable.is_managed) return memory_kind::managed;
  return variable.space == ptx::state_space::constant ? memory_kind::constant : memory_kind::variable;
}

}  // namespace

loaded_module::loaded_module(std::vector<std::string> texts, global_memory& memory, std::uint64_t code_address) {
  for (std::string& text : texts) {
    const ptx::module& unit = units_.emplace_back(std::move(text));
    for (const std::string& name : unit.function_names()) function_addresses_[{&unit, name}] = code_address += 16;
    for (const ptx::variable& each : unit.variables()) {
      if (!is_defined_in_memory(each)) continue;
      const allocation* made = memory.allocate(each.size, kind_of(each), ptx::demangle(each.name));
      if (made == nullptr) throw unsupported("there is no memory for the variable " + ptx::demangle(each.name));
      if (!variables_.emplace(symbol{&unit, each.name}, made).second) {
        throw ptx::syntax_error(1, "the variable " + each.name + " is defined twice");
      }
      variables_.emplace(symbol{nullptr, each.name}, made);
    }
  }
  write_initial_values(false);
}

void loaded_module::write_initial_values(bool clear) const {
  for (const ptx::module& unit : units_) {
    for (const ptx::variable& each : unit.variables()) {
      if (!is_defined_in_memory(each)) continue;
      std::byte* bytes = variable(each.name, &unit)->host;
      if (clear) std::memset(bytes, 0, each.size);
      std::ranges::copy(std::as_bytes(std::span(each.initial)), bytes);
      for (const ptx::relocation& link : each.relocations) {
        const allocation* target = variable(link.symbol, &unit);
        const std::uint64_t base = target != nullptr ? target->address : function_address(link.symbol, &unit);
        const std::uint64_t value = (base + link.addend) >> link.shift;
        std::memcpy(bytes + link.offset, &value, link.size);
      }
    }
  }
}

const ptx::module* loaded_module::unit_defining(std::string_view function, const ptx::module* from) const {
  if (from != nullptr && from->defines(function)) return from;
  const auto found = std::ranges::find_if(units_, [&](const ptx::module& unit) { return unit.defines(function); });
  return found == units_.end() ? nullptr : &*found;
}

const allocation* loaded_module::variable(const std::string& name, const ptx::module* from) const {
  auto found = variables_.find({from, name});
  if (found == variables_.end()) found = variables_.find({nullptr, name});
  return found == variables_.end() ? nullptr : found->second;
}

loaded_module::function_reference loaded_module::function(std::string_view name, const ptx::module* from) const {
  const ptx::module* unit = unit_defining(name, from);
  return {unit, unit != nullptr ? unit->find(name) : nullptr};
}

std::uint64_t loaded_module::function_address(const std::string& name, const ptx::module* from) const {
  const auto found = function_addresses_.find({unit_defining(name, from), name});
  return found == function_addresses_.end() ? 0 : found->second;
}

const kernel& loaded_module::kernel(const std::string& name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  const function_reference entry = function(name, nullptr);
  if (entry.function == nullptr || !entry.function->is_kernel) {
    throw unsupported("the program's PTX has no kernel " + ptx::demangle(name));
  }
  return kernels_[name] = lower_kernel(*this, entry);
}

loaded_module& device::load(std::vector<std::string> texts) {
  constexpr std::uint64_t code_bytes_per_module = 1 << 24;
  return modules_.emplace_back(std::move(texts), memory_, address_map::code + modules_.size() * code_bytes_per_module);
}

void device::reset() {
  memory_.release_all_but_variables();
  textures.clear();
  for (const loaded_module& each : modules_) each.write_initial_values(true);
}

}  // namespace warpmem::executor
