#include "hazards/value_uses.hpp"

#include <algorithm>

namespace warpmem::hazards {
namespace {

using form = ptx::operand::form;

// Empty for an instruction that has no address.
std::string address_text(const ptx::instruction& each) {
  const auto found = std::ranges::find(each.operands, form::address, &ptx::operand::kind);
  return found == each.operands.end() ? "" : "[" + found->name + "+" + std::to_string(found->value);
}

bool is_private(const ptx::instruction& each) { return each.has("param") || each.has("local"); }
bool is_conditional(const ptx::instruction& each) {
  return each.guard && (each.opcode == "bra" || each.opcode == "ret" || each.opcode == "exit");
}
bool is_volatile_load(const ptx::instruction& each) {
  return each.opcode == "ld" && (each.has("volatile") || each.has("cv"));
}
bool changes_memory(const ptx::instruction& each) {
  return (each.opcode == "st" && !is_private(each)) || each.opcode == "atom" || each.opcode == "red" ||
         each.opcode == "stmatrix" || each.has("store");
}

}  // namespace

value_uses::value_uses(std::span<const executor::instruction_site> sites)
    : function_(*sites.front().function), code_(function_.instructions), results_(sites.size()) {
  for (std::uint32_t i = 0; i < sites.size(); ++i) {
    for (const executor::lowered_instruction& lowered : sites[i].lowered) {
      for (const auto& each : lowered.registers) {
        each.is_written ? results_[i].push_back(each.name) : readers_[each.name].push_back(i);
      }
    }
    // A value also passes through a call's parameters, and through a shared variable that hands it to the block.
    const ptx::instruction& each = code_[i];
    if (each.opcode == "ld" && !each.has("param")) ++loads_[source_of(i)];
    if ((each.opcode == "ld" || each.opcode == "st") && !each.has("global") && !address_text(each).empty()) {
      std::string name = address_text(each);
      if (each.has("param")) name.resize(name.find('+'));
      each.opcode == "st" ? results_[i].push_back(name) : readers_[name].push_back(i);
    }
    for (std::size_t k = 0; each.opcode == "call" && k < each.operands.size(); ++k) {
      for (const ptx::operand& parameter : each.operands[k].elements) {
        k == 0 ? results_[i].push_back("[" + parameter.name) : readers_["[" + parameter.name].push_back(i);
      }
    }
  }
}

std::set<std::uint32_t> value_uses::dependents(std::uint32_t index, bool only_copies) const {
  std::set<std::uint32_t> found;
  for (std::vector<std::uint32_t> open{index}; !open.empty();) {
    const std::uint32_t from = open.back();
    open.pop_back();
    for (const std::string& name : results_[from]) {
      const auto readers = readers_.find(name);
      if (readers == readers_.end()) continue;
      for (const std::uint32_t reader : readers->second) {
        const ptx::instruction& each = code_[reader];
        const bool copies = each.opcode == "mov" || each.opcode == "call" || each.has("param");
        if (found.insert(reader).second && (copies || !only_copies)) open.push_back(reader);
      }
    }
  }
  return found;
}

value_uses::source_place value_uses::source_of(std::uint32_t index) const {
  if (code_[index].location == ptx::no_location) return {};
  const ptx::location& at = function_.locations[code_[index].location];
  return {at.file, at.line, at.column};
}

bool value_uses::is_only_load_there(std::uint32_t index) const {
  const auto found = loads_.find(source_of(index));
  return found != loads_.end() && found->second == 1;
}

bool value_uses::is_read(std::uint32_t index) const {
  return std::ranges::any_of(results_[index], [&](const std::string& name) { return readers_.contains(name); });
}

bool value_uses::decides(std::uint32_t index) const {
  return std::ranges::any_of(dependents(index, false), [&](std::uint32_t i) {
    return code_[i].opcode == "setp" || (code_[i].opcode == "st" && code_[i].has("param"));
  });
}

bool value_uses::stores_result(const ptx::instruction& each) const {
  return each.opcode == "st" && !function_.results.empty() && !each.operands.empty() &&
         each.operands[0].name == function_.results[0].name;
}

bool value_uses::decides_here(std::uint32_t index) const {
  return std::ranges::any_of(dependents(index, false), [&](std::uint32_t i) {
    return code_[i].opcode == "setp" || (code_[i].opcode == "st" && code_[i].has("param") && !stores_result(code_[i]));
  });
}

bool value_uses::seeds_swap(std::uint32_t index) const {
  const std::set<std::uint32_t> copies = dependents(index, true);
  std::set<std::string> names(results_[index].begin(), results_[index].end());
  for (const std::uint32_t i : copies) {
    if (code_[i].opcode == "mov") names.insert(results_[i].begin(), results_[i].end());
  }
  return std::ranges::any_of(copies, [&](std::uint32_t i) {
    const ptx::instruction& each = code_[i];
    if (each.has("cas")) return each.operands.size() > 2 && names.contains(each.operands[2].name);
    // With -G, atomicCAS is a call.
    return each.opcode == "call" && each.text().find("tomicCAS") != std::string::npos;
  });
}

std::vector<std::uint32_t> value_uses::successors(std::uint32_t index) const {
  const ptx::instruction& each = code_[index];
  std::vector<std::uint32_t> next;
  const auto add_label = [&](const std::string& name) {
    const auto label = function_.labels.find(name);
    if (label != function_.labels.end() && label->second < code_.size()) next.push_back(label->second);
  };
  const bool jumps = (each.opcode == "bra" || each.opcode == "brx") && !each.operands.empty();
  if (jumps) {
    add_label(each.operands.back().name);
    const auto table = function_.branch_targets.find(each.operands.back().name);
    if (table != function_.branch_targets.end()) std::ranges::for_each(table->second, add_label);
  }
  const bool leaves = jumps || each.opcode == "ret" || each.opcode == "exit";
  if ((!leaves || each.guard) && index + 1 < code_.size()) next.push_back(index + 1);
  return next;
}

void value_uses::find_loops() {
  enum state : std::uint8_t { unseen, on_path, done };
  std::vector<state> states(code_.size());
  std::vector<std::vector<std::uint32_t>> predecessors(code_.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> back_edges;
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> path{{0, successors(0)}};
  states[0] = on_path;
  while (!path.empty()) {
    auto& [from, left] = path.back();
    if (left.empty()) {
      states[from] = done;
      path.pop_back();
      continue;
    }
    const std::uint32_t to = left.back();
    left.pop_back();
    predecessors[to].push_back(from);
    if (states[to] == on_path) back_edges.emplace_back(from, to);
    if (states[to] != unseen) continue;
    states[to] = on_path;
    path.emplace_back(to, successors(to));
  }

  has_found_loops_ = true;
  for (const auto& [last, first] : back_edges) {
    loop& found = loops_[first];
    found.body.insert(first);
    for (std::vector<std::uint32_t> open{last}; !open.empty();) {
      const std::uint32_t each = open.back();
      open.pop_back();
      if (found.body.insert(each).second) open.insert(open.end(), predecessors[each].begin(), predecessors[each].end());
    }
    found.stores = std::ranges::any_of(found.body, [&](std::uint32_t i) { return changes_memory(code_[i]); });
  }
}

bool value_uses::leads_to_fence(std::uint32_t branch) const {
  constexpr unsigned max_distance = 16;
  for (std::uint32_t at : successors(branch)) {
    for (unsigned i = 0; i < max_distance; ++i) {
      const ptx::instruction& each = code_[at];
      if (each.opcode == "membar" || each.opcode == "fence") return true;
      const std::vector<std::uint32_t> next = successors(at);
      if (next.size() != 1 || (!address_text(each).empty() && !is_private(each))) break;
      at = next[0];
    }
  }
  return false;
}

bool value_uses::is_awaited(std::uint32_t index) {
  const auto [known, is_new] = awaited_.emplace(index, true);
  if (!is_new) return known->second;
  if (!has_found_loops_) find_loops();
  for (const std::uint32_t user : dependents(index, false)) {
    const ptx::instruction& each = code_[user];
    // What the caller does with a result is not known.
    if (stores_result(each)) return true;
    if (!is_conditional(each)) continue;
    if (leads_to_fence(user)) return true;
    for (const auto& [first, around] : loops_) {
      const auto is_inside = [&body = around.body](std::uint32_t i) { return body.contains(i); };
      if (!is_inside(index) || !is_inside(user)) continue;
      if (!around.stores || std::ranges::count_if(successors(user), is_inside) < 2) return true;
    }
  }
  return known->second = false;
}

bool value_uses::is_only_tested(std::uint32_t index) const {
  const std::set<std::uint32_t> users = dependents(index, false);
  const auto is_part_of_test = [&](std::uint32_t i) {
    const ptx::instruction& each = code_[i];
    const bool has_constant = std::ranges::count(each.operands, form::integer, &ptx::operand::kind) != 0;
    return is_conditional(each) || each.has("pred") || each.opcode == "mov" || each.opcode == "cvt" ||
           ((each.opcode == "setp" || each.opcode == "and") && has_constant);
  };
  return std::ranges::all_of(users, is_part_of_test) &&
         std::ranges::any_of(users, [&](std::uint32_t i) { return is_conditional(code_[i]); });
}

bool value_uses::polls(std::uint32_t index) {
  if (is_awaited(index) || is_only_tested(index)) return true;
  // The first look at a flag often stands before the loop, because the author or the compiler put it there.
  const auto is_same_load = [&](const ptx::instruction& a, const ptx::instruction& b) {
    if (address_text(a) == address_text(b)) return true;
    if (a.location == ptx::no_location || b.location == ptx::no_location) return false;
    const ptx::location &here = function_.locations[a.location], &there = function_.locations[b.location];
    return here.line != 0 && std::tie(here.file, here.line, here.column, here.inlined_at) ==
                                 std::tie(there.file, there.line, there.column, there.inlined_at);
  };
  if (!decides(index)) return false;
  for (std::uint32_t i = 0; i < code_.size(); ++i) {
    if (is_volatile_load(code_[i]) && is_same_load(code_[i], code_[index]) && is_awaited(i)) return true;
  }
  return false;
}

}  // namespace warpmem::hazards
