#include "executor/lowering/local_objects.hpp"

#include <algorithm>
#include <set>

#include "executor/lowering/registers.hpp"

namespace warpmem::executor {
namespace {

using form = ptx::operand::form;

bool is_frame_pointer(const std::string& name) { return name == "%SP" || name == "%SPL"; }

}  // namespace

std::vector<std::uint32_t> separate_local_objects(const ptx::function& source, std::uint32_t local_bytes,
                                                  rewrite_plan& plan) {
  const auto is_local = [](const ptx::variable& each) { return each.space == ptx::state_space::local; };
  if (std::ranges::count_if(source.variables, is_local) != 1) return {0};
  const std::string& depot = std::ranges::find_if(source.variables, is_local)->name;

  std::set<std::uint32_t> starts{0};
  std::vector<std::pair<std::uint32_t, std::size_t>> offsets;  // an instruction, and its operand that holds one
  bool is_regular = true;
  for (std::uint32_t i = 0; i < source.instructions.size(); ++i) {
    const ptx::instruction& each = source.instructions[i];
    for_each_name(each, [&](const std::string& name, std::size_t position, bool) {
      if (name != depot && !is_frame_pointer(name)) return;
      const std::vector<ptx::operand>& operands = each.operands;
      if (operands.size() == 2 && operands[0].kind == form::name && is_frame_pointer(operands[0].name)) return;
      const bool takes_address = each.opcode == "add" && each.has("u64") && position == 1 && operands.size() == 3 &&
                                 operands[2].kind == form::integer;
      const std::size_t holder = takes_address ? 2 : position;
      is_regular = is_regular && name != depot && holder < operands.size() &&
                   (takes_address || operands[holder].kind == form::address) &&
                   static_cast<std::uint64_t>(operands[holder].value) < local_bytes;
      if (is_regular) offsets.emplace_back(i, holder);
      if (is_regular && takes_address) starts.insert(operands[holder].value);
    });
  }
  if (!is_regular || starts.size() == 1) return {0};

  std::vector<std::uint32_t> sorted(starts.begin(), starts.end());
  sorted.resize(std::min<std::size_t>(sorted.size(), local_address::max_objects));
  for (const auto& [index, position] : offsets) {
    std::vector<ptx::instruction>& replacement = plan.replacements[index] = {source.instructions[index]};
    std::int64_t& offset = replacement[0].operands[position].value;
    offset += (std::ranges::upper_bound(sorted, offset) - sorted.begin() - 1) * local_address::gap;
  }
  return sorted;
}

}  // namespace warpmem::executor
