#include "executor/lowering/lower_kernel.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "executor/lowering/builder.hpp"
#include "executor/lowering/control_flow.hpp"
#include "executor/lowering/fusion.hpp"
#include "executor/lowering/local_objects.hpp"
#include "executor/machine/errors.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/jumps.hpp"

namespace warpmem::executor {
namespace {

using function_reference = loaded_module::function_reference;
using ptx::state_space;

constexpr std::uint32_t max_parameter_bytes = 32764;
constexpr std::size_t max_shared_variables = 4096;

// Places a variable after `end`, and moves `end` past it.
std::uint32_t place(std::uint32_t& end, const ptx::variable& variable, std::uint32_t limit) {
  const std::uint32_t offset = (end + variable.alignment - 1) / variable.alignment * variable.alignment;
  if (offset + variable.size > limit) {
    throw unsupported(ptx::demangle(variable.name) + " does not fit in the " + std::to_string(limit) +
                      " bytes that a GPU has for it");
  }
  end = offset + static_cast<std::uint32_t>(variable.size);
  return offset;
}

class kernel_lowering final : lowering_context {
 public:
  kernel_lowering(const loaded_module& module, const instruction_set& instructions)
      : module_(module), instructions_(instructions) {}

  kernel run(function_reference entry) {
    out_.module = entry.unit;
    out_.source = entry.function;
    constant(0, 32);
    add_function(entry);
    // The list grows as it is walked.
    for (std::size_t i = 0; i < functions_.size(); ++i) add_callees(functions_[i]);
    lay_out_shared_memory();
    for (std::size_t i = 0; i < functions_.size(); ++i) lower_function(functions_[i], out_.routines[i]);
    return std::move(out_);
  }

 private:
  std::uint32_t add_function(function_reference added) {
    const auto [found, is_new] = routine_index_.emplace(added.function, functions_.size());
    if (is_new) {
      functions_.push_back(added);
      routine& made = out_.routines.emplace_back();
      made.source = added.function;
      made.index = found->second;
    }
    return found->second;
  }

  void add_callees(function_reference caller) {
    for (const ptx::instruction& each : caller.function->instructions) {
      for_each_name(each, [&](const std::string& name, std::size_t, bool) {
        if (name[0] != '%') used_names_.insert(name);
      });
      out_.has_warpgroups |= each.opcode == "wgmma";
      if (each.opcode != "call") continue;
      const auto target = std::ranges::find(each.operands, ptx::operand::form::name, &ptx::operand::kind);
      if (target == each.operands.end()) continue;
      const function_reference callee = module_.function(target->name, caller.unit);
      if (callee.function != nullptr && !callee.function->is_kernel) add_function(callee);
      // Only a call through a pointer ends in a prototype. The pointer may have been made by any kernel.
      if (target + 1 != each.operands.end() && each.operands.back().kind == ptx::operand::form::name) {
        add_all_functions();
      }
    }
  }

  void add_all_functions() {
    if (!out_.routine_at.empty()) return;
    for (const ptx::module& unit : module_.units()) {
      for (const std::string& name : unit.function_names()) {
        out_.routine_at[module_.function_address(name, &unit)] = add_function(module_.function(name, &unit));
      }
    }
  }

  static shared_variable make_shared(std::size_t index, std::string name, std::uint32_t offset, std::uint64_t size) {
    // The low bits differ between variables too, since they are all that a matrix descriptor of wgmma keeps.
    constexpr std::uint32_t room_before = 0x4000;
    const auto base = static_cast<std::uint32_t>(index << shared_variable::address_shift);
    return {std::move(name), base + room_before + offset, offset, static_cast<std::uint32_t>(size)};
  }

  void lay_out_shared_memory() {
    out_.shared.resize(3);
    std::uint32_t end = 0;
    std::uint32_t dynamic_alignment = 16;
    const auto add = [&](const ptx::variable& each) {
      if (each.space != state_space::shared || !used_names_.contains(each.name)) return;
      if (each.is_extern) {
        dynamic_alignment = std::max(dynamic_alignment, each.alignment);
        shared_index_[&each] = kernel::dynamic_shared_index;
        return;
      }
      // Skipping these lets wgmma see whether a descriptor has the address's upper bits.
      if (out_.has_warpgroups && out_.shared.size() % 4 == 0) {
        out_.shared.push_back(make_shared(out_.shared.size(), "gap between shared variables", end, 0));
      }
      if (out_.shared.size() >= max_shared_variables) throw unsupported("a kernel has over 4000 shared variables");
      shared_index_[&each] = out_.shared.size();
      out_.shared.push_back(make_shared(out_.shared.size(), "shared variable " + ptx::demangle(each.name),
                                        place(end, each, module_.gpu().max_shared_bytes()), each.size));
    };
    for (const ptx::module& unit : module_.units()) {
      for (const ptx::variable& each : unit.variables()) {
        if (each.space == state_space::shared && linked(&each, &unit) == &each) add(each);
      }
    }
    for (const function_reference& each : functions_) std::ranges::for_each(each.function->variables, add);
    out_.static_shared_bytes = end;

    const auto aligned = [](std::uint32_t offset, std::uint32_t to) { return (offset + to - 1) / to * to; };
    const bool uses_reserved = std::ranges::any_of(functions_, [](const function_reference& each) {
      return std::ranges::any_of(each.function->instructions, [](const ptx::instruction& used) {
        return used.operands.size() == 2 && used.operands[1].name.starts_with("%reserved_smem");
      });
    });
    const std::uint32_t reserved = uses_reserved ? module_.gpu().reserved_shared_bytes : 0;
    out_.shared[0] = {"start of shared memory, where no variable is", 0, 0, 0};
    out_.shared[kernel::reserved_shared_index] =
        make_shared(kernel::reserved_shared_index, "reserved shared memory", aligned(end, 16), reserved);
    out_.shared[kernel::dynamic_shared_index] = make_shared(kernel::dynamic_shared_index, "dynamic shared memory",
                                                            aligned(aligned(end, 16) + reserved, dynamic_alignment), 0);
  }

  void lay_out_frame(const ptx::function& source, routine& into) {
    symbols_.clear();
    std::uint32_t end = 0;
    const auto add_parameter = [&](const ptx::variable& each) {
      const byte_range range{place(end, each, local_address::max_bytes), static_cast<std::uint32_t>(each.size)};
      symbols_[each.name] = {state_space::parameter, local_address::parameters + range.offset, range.size, true};
      into.parameter_bytes = std::max(into.parameter_bytes, (end + 15) / 16 * 16);
      return range;
    };
    for (const ptx::variable& each : source.results) into.signature.results.push_back(add_parameter(each));
    for (const ptx::variable& each : source.parameters) {
      if (!source.is_kernel) {
        into.signature.arguments.push_back(add_parameter(each));
        continue;
      }
      const byte_range range{place(out_.parameter_bytes, each, max_parameter_bytes),
                             static_cast<std::uint32_t>(each.size)};
      out_.parameters.push_back(range);
      symbols_[each.name] = {state_space::parameter, address_map::parameter_window + range.offset, range.size, false};
    }
    // Each call declares its arguments in braces of its own, so calls can share the space.
    for (const ptx::variable& each : source.variables) {
      if (each.space == state_space::parameter && each.scope == 0) add_parameter(each);
    }
    const std::uint32_t own_end = end;
    std::uint32_t scope = 0;
    for (const ptx::variable& each : source.variables) {
      if (each.space == state_space::local) {
        const std::uint32_t offset = place(into.local_bytes, each, local_address::max_bytes);
        symbols_[each.name] = {state_space::local, local_address::variables + offset, 0, true};
      } else if (each.space == state_space::parameter && each.scope != 0) {
        if (std::exchange(scope, each.scope) != each.scope) end = own_end;
        add_parameter(each);
      } else {
        add_shared_symbol(each);
      }
    }
    for (const ptx::variable& each : unit_->variables()) {
      if (each.space == state_space::shared) add_shared_symbol(*linked(&each, unit_));
    }
  }

  // The definition that a unit's declaration stands for. Dynamic shared memory has none, and stands for itself.
  const ptx::variable* linked(const ptx::variable* declared, const ptx::module* unit) const {
    const ptx::variable* found = module_.definition(declared->name, unit);
    return found != nullptr && found->space == declared->space ? found : declared;
  }

  void add_shared_symbol(const ptx::variable& each) {
    if (each.space != state_space::shared) return;
    const auto found = shared_index_.find(&each);
    if (found == shared_index_.end()) return;
    symbols_.emplace(each.name, symbol{state_space::shared, out_.shared[found->second].address, 0, false});
  }

  void lower_instruction(const ptx::instruction& source, std::uint32_t site, routine& into, register_file& registers) {
    const std::size_t first = into.ops.size();
    try {
      builder b(*this, out_, into, registers, source, site);
      lowering* lower = instructions_.find(source);
      if (lower == nullptr) builder::refuse();
      b.read_cache_policy();
      lower(b);
      b.finish();
    } catch (const refusal&) {
      into.ops.resize(first);
      builder(*this, out_, into, registers, source, site).emit(stop_as_unsupported, {});
    }
    if (module_.places_registers) {
      lowered_instruction& made = out_.sites[site].lowered.emplace_back(lowered_instruction{source, {}});
      for_each_name(source, [&](const std::string& name, std::size_t, bool is_written) {
        if (const auto found = registers.find(name))
          made.registers.push_back({name, found->where, found->bits, is_written});
      });
    }
    registers.finish(source);
  }

  void lower_function(function_reference from, routine& into) {
    const ptx::function& source = *from.function;
    unit_ = from.unit;
    lay_out_frame(source, into);
    const auto first_site = static_cast<std::uint32_t>(out_.sites.size());
    for (const ptx::instruction& each : source.instructions) out_.sites.push_back({unit_, &source, &each});

    const control_flow flow(source);
    // ptxas does not optimise a -G build.
    rewrite_plan plan = unit_->is_debug() || !module_.allows_fusion ? rewrite_plan{} : plan_fusion(source, flow);
    into.local_objects = separate_local_objects(source, into.local_bytes, plan);
    const auto instructions_at = [&](std::uint32_t index) {
      const auto found = plan.replacements.find(index);
      return found != plan.replacements.end() ? std::span(found->second) : std::span(&source.instructions[index], 1);
    };
    register_file registers;
    registers.declare(source.registers);
    registers.declare(plan.registers);
    for (std::uint32_t block = 0; block < flow.blocks.size(); ++block) {
      for (std::uint32_t i = flow.blocks[block].begin; i < flow.blocks[block].end; ++i) {
        for (const ptx::instruction& each : instructions_at(i)) registers.note_uses(each, block);
      }
    }

    std::vector<std::size_t> block_start(flow.blocks.size()), loop_end(flow.blocks.size());
    std::vector<std::pair<std::size_t, std::vector<std::uint32_t>>> jumps;  // an operation, and the blocks it names
    const auto emit = [&](handler run) -> op& {
      const std::uint32_t site = into.ops.empty() ? 0 : into.ops.back().site;
      return into.ops.emplace_back(op{.run = run, .site = site});
    };
    for (std::size_t position = 0; position < flow.layout.size(); ++position) {
      const auto [index, is_loop_end] = flow.layout[position];
      const basic_block& block = flow.blocks[index];
      if (is_loop_end) {
        loop_end[index] = into.ops.size();
        emit(jump_back).value = static_cast<std::int64_t>(block_start[index] - loop_end[index]);
        continue;
      }
      block_start[index] = into.ops.size();
      for (std::uint32_t i = block.begin; i < block.end; ++i) {
        const std::size_t first = into.ops.size();
        for (const ptx::instruction& each : instructions_at(i))
          lower_instruction(each, first_site + i, into, registers);
        if (into.ops.size() == first) continue;
        // An instruction for a whole warp starts once, when all the lanes are there.
        into.ops[into.ops[first].run == gather_warp ? first + 1 : first].starts_instruction = 1;
        const handler last = into.ops.back().run;
        if (last == jump || last == jump_by_table) {
          jumps.emplace_back(into.ops.size() - 1, flow.targets(source.instructions[i]));
        }
      }
      if (block.begin == block.end) emit(return_to_caller);
      if (block.falls_through && (position + 1 == flow.layout.size() || flow.layout[position + 1].block != index + 1)) {
        emit(jump);
        jumps.push_back({into.ops.size() - 1, {index + 1}});
      }
    }
    // Lanes that have all left stop one past their last operation, which must exist.
    emit(return_to_caller);

    for (const auto& [position, blocks] : jumps) {
      std::vector<std::uint32_t> distances;
      for (const std::uint32_t block : blocks) {
        distances.push_back((block_start[block] > position ? block_start[block] : loop_end[block]) - position);
      }
      op& branch = into.ops[position];
      branch.value = branch.run == jump ? distances[0] : static_cast<std::int64_t>(into.jump_tables.size());
      if (branch.run == jump_by_table) into.jump_tables.push_back(distances);
    }
    into.register_bytes = registers.bytes();
  }

  std::optional<symbol> find_symbol(const std::string& name) override {
    if (const auto found = symbols_.find(name); found != symbols_.end()) return found->second;
    if (const allocation* variable = module_.variable(name, unit_)) {
      return symbol{variable->kind == memory_kind::constant ? state_space::constant : state_space::global,
                    variable->address, 0, false};
    }
    if (const std::uint64_t address = module_.function_address(name, unit_))
      return symbol{state_space::global, address};
    return std::nullopt;
  }

  std::optional<std::uint32_t> find_routine(const std::string& name) override {
    const auto found = routine_index_.find(module_.function(name, unit_).function);
    if (found == routine_index_.end() || found->second == 0) return std::nullopt;
    return found->second;
  }

  std::optional<slot> read_special_register(builder& b, const std::string& name, data_type as) override {
    return instructions_.read_special_register(b, name, as);
  }

  slot constant(std::uint64_t bits, std::uint32_t width) override {
    const std::size_t bytes = width > 32 ? 8 : 4;
    const auto [found, is_new] = constants_.emplace(std::pair(bits, bytes), out_.constants.size() * sizeof(cache_line));
    if (is_new) {
      cache_line filled;
      for (std::size_t i = 0; i < sizeof filled; i += bytes) std::memcpy(&filled.bytes[i], &bits, bytes);
      out_.constants.insert(out_.constants.end(), bytes * warp_size / sizeof filled, filled);
    }
    return found->second + 1;
  }

  const loaded_module& module_;
  const instruction_set& instructions_;
  kernel out_;
  std::vector<function_reference> functions_;
  std::map<const ptx::function*, std::uint32_t> routine_index_;
  std::set<std::string_view> used_names_;
  std::map<const ptx::variable*, std::size_t> shared_index_;
  std::map<std::pair<std::uint64_t, std::size_t>, slot> constants_;

  const ptx::module* unit_ = nullptr;  // of the function being lowered
  std::map<std::string, symbol> symbols_;
};

}  // namespace

kernel lower_kernel(const loaded_module& module, const instruction_set& instructions, function_reference entry) {
  if (entry.function->uses_clusters) {
    throw unsupported("the kernel " + ptx::demangle(entry.function->name) + " uses thread block clusters");
  }
  return kernel_lowering(module, instructions).run(entry);
}

}  // namespace warpmem::executor
