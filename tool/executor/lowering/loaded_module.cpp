#include "executor/lowering/loaded_module.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "executor/lowering/lower_kernel.hpp"
#include "executor/machine/errors.hpp"

namespace warpmem::executor {
namespace {

constexpr std::uint64_t function_spacing = 16;

bool is_in_global_memory(const ptx::variable& variable) {
  return variable.space == ptx::state_space::global || variable.space == ptx::state_space::constant;
}

memory_kind kind_of(const ptx::variable& variable) {
  if (variable.is_managed) return memory_kind::managed;
  return variable.space == ptx::state_space::constant ? memory_kind::constant : memory_kind::variable;
}

}  // namespace

loaded_module::loaded_module(std::vector<std::string> texts, const instruction_set& instructions,
                             device_resources& device, std::uint64_t code_address)
    : places_registers(device.settings.places_registers), instructions_(instructions), gpu_(*device.settings.gpu) {
  for (std::string& text : texts) units_.emplace_back(std::move(text));
  link_variables();
  for (const ptx::module& unit : units_) {
    for (const std::vector<std::string>& names : {unit.function_names(), unit.kernel_names()}) {
      for (const std::string& name : names) function_addresses_[{&unit, name}] = code_address += function_spacing;
    }
    for (const ptx::variable& each : unit.variables()) {
      if (!is_in_global_memory(each) || definition(each.name, &unit) != &each) continue;
      const allocation* made = device.memory().allocate(each.size, kind_of(each), ptx::demangle(each.name));
      if (made == nullptr) throw unsupported("there is no memory for the variable " + ptx::demangle(each.name));
      allocations_[&each] = made;
    }
  }
  write_initial_values(false);
}

// Inline and template variables are defined, weakly, by each unit that uses them, and must end up as one.
void loaded_module::link_variables() {
  for (const ptx::module& unit : units_) {
    std::set<std::string_view> defined;
    for (const ptx::variable& each : unit.variables()) {
      if (each.is_extern) continue;
      if (!defined.insert(each.name).second) {
        throw ptx::syntax_error(1, "the variable " + each.name + " is defined twice");
      }
      if (each.link == ptx::linkage::internal) definitions_[{&unit, each.name}] = &each;
      const ptx::variable*& winner = definitions_[{nullptr, each.name}];
      if (winner == nullptr || each.link > winner->link) winner = &each;
    }
  }
}

void loaded_module::write_initial_values(bool clear) const {
  for (const ptx::module& unit : units_) {
    for (const ptx::variable& each : unit.variables()) {
      const auto placed = allocations_.find(&each);
      if (placed == allocations_.end()) continue;
      std::byte* bytes = placed->second->host;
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
  if (from != nullptr && from->linkage_of(function) == ptx::linkage::internal) return from;
  const ptx::module* winner = nullptr;
  for (const ptx::module& unit : units_) {
    if (!unit.defines(function)) continue;
    if (winner == nullptr || unit.linkage_of(function) > winner->linkage_of(function)) winner = &unit;
  }
  return winner;
}

const ptx::variable* loaded_module::definition(const std::string& name, const ptx::module* from) const {
  auto found = definitions_.find({from, name});
  if (found == definitions_.end()) found = definitions_.find({nullptr, name});
  return found == definitions_.end() ? nullptr : found->second;
}

const allocation* loaded_module::variable(const std::string& name, const ptx::module* from) const {
  const auto found = allocations_.find(definition(name, from));
  return found == allocations_.end() ? nullptr : found->second;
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
  return kernels_[name] = lower_kernel(*this, instructions_, entry);
}

}  // namespace warpmem::executor
