#include "executor/lowering/fusion.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "executor/lowering/uses.hpp"
#include "ptx/parser.hpp"

namespace warpmem::executor {
namespace {

struct sum {
  std::uint32_t instruction = 0;
  std::size_t operand = 0;
  bool is_negated = false;
};

struct product {
  std::uint32_t instruction = 0;
  std::vector<sum> sums;
  bool is_fused = true;

  [[nodiscard]] bool has_one_use() const { return sums.size() == 1; }
};

bool is_unrounded(const ptx::instruction& each) {
  if (each.operands.size() != 3 || each.modifiers.empty()) return false;
  const std::string& type = each.modifiers.back();
  return (type.starts_with('f') || type.starts_with("bf")) &&
         std::all_of(each.modifiers.begin(), each.modifiers.end() - 1,
                     [](const std::string& modifier) { return modifier == "ftz" || modifier == "sat"; });
}

// Collects the sums that the result of the instruction `writer` reaches. Returns false if it reaches anything else.
bool collect_sums(const ptx::function& source, const use_table& uses, const ptx::instruction& multiply,
                  std::uint32_t writer, bool is_negated, unsigned depth, std::vector<sum>& sums) {
  constexpr unsigned max_copies = 8;
  const ptx::instruction& from = source.instructions[writer];
  if (from.guard || from.operands[0].kind != ptx::operand::form::name) return false;
  const result_uses& result = uses.of_result[writer];
  // A copy stays in its run, or else the product could be made again before the copy is used.
  const bool may_leave_run =
      depth == 0 && (uses.is_constant(multiply.operands[1]) || uses.is_constant(multiply.operands[2]));
  if (!result.is_complete || (result.leaves_run && !may_leave_run) || depth > max_copies) return false;
  for (const auto& [index, position] : result.reads) {
    const ptx::instruction& user = source.instructions[index];
    if (position == 0 || user.operands[position].kind != ptx::operand::form::name) return false;
    if ((user.opcode == "mov" || user.opcode == "neg") && user.operands.size() == 2) {
      if (!collect_sums(source, uses, multiply, index, is_negated != (user.opcode == "neg"), depth + 1, sums)) {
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

// A sum takes only one product. Those with a single use choose first, and between equals the first operand wins.
void choose_between_rivals(std::vector<product>& products) {
  std::ranges::stable_partition(products, &product::has_one_use);
  struct claim {
    product* by = nullptr;
    std::size_t operand = 0;
  };
  std::unordered_map<std::uint32_t, claim> claims;  // by sum
  for (product& each : products) {
    each.is_fused = std::ranges::none_of(each.sums, [&](const sum& use) {
      const claim& rival = claims[use.instruction];
      if (rival.by == nullptr || !rival.by->is_fused) return false;
      return rival.by->has_one_use() != each.has_one_use() || rival.operand < use.operand;
    });
    if (!each.is_fused) continue;
    // This also leaves a product that is both operands of a sum unfused.
    for (const sum& use : each.sums) {
      const claim beaten = std::exchange(claims[use.instruction], {&each, use.operand});
      if (beaten.by != nullptr) beaten.by->is_fused = false;
    }
  }
}

std::vector<product> find_products(const ptx::function& source, const control_flow& flow) {
  const auto is_candidate = [](const ptx::instruction& each) {
    return each.opcode == "mul" && is_unrounded(each) && !each.has("sat");
  };
  if (std::ranges::none_of(source.instructions, is_candidate)) return {};
  const use_table uses = find_uses(source, flow);
  std::vector<product> products;
  for (std::uint32_t i = 0; i < source.instructions.size(); ++i) {
    const ptx::instruction& each = source.instructions[i];
    product found{i, {}, true};
    if (is_candidate(each) && collect_sums(source, uses, each, i, false, 0, found.sums)) products.push_back(found);
  }
  choose_between_rivals(products);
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
