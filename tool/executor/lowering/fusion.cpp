#include "executor/lowering/fusion.hpp"

#include <algorithm>
#include <unordered_map>

#include "executor/lowering/registers.hpp"
#include "ptx/parser.hpp"

namespace warpmem::executor {
namespace {

struct register_uses {
  unsigned writes = 0;
  std::vector<std::pair<std::uint32_t, std::size_t>> reads;  // the instruction, and its operand
};
using use_table = std::unordered_map<std::string_view, register_uses>;

struct sum {
  std::uint32_t instruction = 0;
  std::size_t operand = 0;
  bool is_negated = false;
};

struct product {
  std::uint32_t instruction = 0;
  std::vector<sum> sums;
  bool is_fused = true;
};

bool is_unrounded(const ptx::instruction& each) {
  if (each.operands.size() != 3 || each.modifiers.empty()) return false;
  const std::string& type = each.modifiers.back();
  return (type.starts_with('f') || type.starts_with("bf")) &&
         std::all_of(each.modifiers.begin(), each.modifiers.end() - 1,
                     [](const std::string& modifier) { return modifier == "ftz" || modifier == "sat"; });
}

// Collects the sums that the result of an instruction reaches. Returns false if it reaches anything else, or if a use
// may see it from an earlier turn of a loop, by when the factors have changed.
bool collect_sums(const ptx::function& source, const control_flow& flow, const use_table& uses,
                  const ptx::instruction& multiply, std::uint32_t writer, bool is_negated, unsigned depth,
                  std::vector<sum>& sums) {
  const ptx::instruction& from = source.instructions[writer];
  if (from.guard || from.operands[0].kind != ptx::operand::form::name || depth > 8) return false;
  const auto found = uses.find(from.operands[0].name);
  if (found == uses.end() || found->second.writes != 1) return false;
  for (const auto& [index, position] : found->second.reads) {
    const ptx::instruction& user = source.instructions[index];
    if (position == 0 || user.operands[position].kind != ptx::operand::form::name) return false;
    if (!flow.dominates(writer, index)) return false;
    if ((user.opcode == "mov" || user.opcode == "neg") && user.operands.size() == 2) {
      if (!collect_sums(source, flow, uses, multiply, index, is_negated != (user.opcode == "neg"), depth + 1, sums)) {
        return false;
      }
    } else if ((user.opcode == "add" || user.opcode == "sub") && is_unrounded(user) &&
               user.modifiers.back() == multiply.modifiers.back() && user.has("ftz") == multiply.has("ftz")) {
      sums.push_back({index, position, is_negated});
    } else {
      return false;
    }
  }
  return true;
}

std::vector<product> find_products(const ptx::function& source, const control_flow& flow) {
  const auto is_candidate = [](const ptx::instruction& each) {
    return each.opcode == "mul" && is_unrounded(each) && !each.has("sat");
  };
  if (std::ranges::none_of(source.instructions, is_candidate)) return {};
  use_table uses;
  for (std::uint32_t i = 0; i < source.instructions.size(); ++i) {
    for_each_name(source.instructions[i], [&](const std::string& name, std::size_t position, bool is_written) {
      is_written ? void(++uses[name].writes) : void(uses[name].reads.emplace_back(i, position));
    });
  }
  std::vector<product> products;
  for (std::uint32_t i = 0; i < source.instructions.size(); ++i) {
    const ptx::instruction& each = source.instructions[i];
    product found{i, {}, true};
    if (is_candidate(each) && collect_sums(source, flow, uses, each, i, false, 0, found.sums))
      products.push_back(found);
  }

  std::unordered_map<std::uint32_t, std::pair<product*, std::size_t>> claims;
  for (product& each : products) {
    for (const sum& use : each.sums) {
      auto& [rival, rival_operand] = claims[use.instruction];
      if (!each.is_fused) break;
      if (rival != nullptr && rival->is_fused) {
        const bool wins =
            std::pair(each.sums.size() > 1, use.operand) < std::pair(rival->sums.size() > 1, rival_operand);
        (wins ? rival : &each)->is_fused = false;
        if (!wins) continue;
      }
      rival = &each;
      rival_operand = use.operand;
    }
  }
  return products;
}

}  // namespace

rewrite_plan plan_fusion(const ptx::function& source, const control_flow& flow) {
  rewrite_plan plan;
  for (const product& each : find_products(source, flow)) {
    if (!each.is_fused) continue;
    const ptx::instruction& multiply = source.instructions[each.instruction];
    const std::string& type = multiply.modifiers.back();
    const auto emit = [&](std::uint32_t index, const char* opcode, const ptx::operand& input) {
      ptx::operand result;
      result.name = "@fused" + std::to_string(plan.registers.size()) + "@";
      plan.registers.push_back({result.name, ptx::type_bits(type), 0});
      plan.replacements[index].push_back({opcode, {type}, {}, {result, input}, multiply.ptx_line, multiply.location});
      return result;
    };
    // The factors are copied, since they may change before the sum.
    const ptx::operand left = emit(each.instruction, "mov", multiply.operands[1]);
    const ptx::operand right = emit(each.instruction, "mov", multiply.operands[2]);
    for (const sum& use : each.sums) {
      ptx::instruction fused = source.instructions[use.instruction];
      const bool subtracts = fused.opcode == "sub";
      const bool negates_product = use.is_negated != (subtracts && use.operand == 2);
      const ptx::operand other = fused.operands[3 - use.operand];
      fused.opcode = "fma";
      fused.modifiers.insert(fused.modifiers.begin(), "rn");
      fused.operands = {fused.operands[0], negates_product ? emit(use.instruction, "neg", left) : left, right,
                        subtracts && use.operand == 1 ? emit(use.instruction, "neg", other) : other};
      plan.replacements[use.instruction].push_back(std::move(fused));
    }
  }
  return plan;
}

}  // namespace warpmem::executor
