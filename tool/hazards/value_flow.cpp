#include "hazards/value_flow.hpp"

#include <algorithm>
#include <map>

#include "ptx/parser.hpp"

namespace warpmem::hazards {
namespace {

using form = ptx::operand::form;

bool is_float(std::string_view type) {
  return !type.empty() && type[0] != 'u' && type[0] != 's' && (type[0] != 'b' || type[1] == 'f') && type != "pred";
}

flow_rule rule_of(const ptx::instruction& each, bool has_floats) {
  using enum flow_rule;
  // Never destroyed, since a program may launch a kernel at exit.
  static const auto& rules = *new std::map<std::string_view, flow_rule>{
      {"add", carry},       {"sub", carry},     {"mul", carry},     {"mad", carry},      {"neg", carry},
      {"mov", move},        {"cvta", move},     {"cvt", convert},   {"and", bit_and},    {"or", bit_or},
      {"xor", bit_mix},     {"not", bit_mix},   {"lop3", bit_mix},  {"shl", shift_left}, {"shr", shift_right},
      {"shf", funnel_left}, {"prmt", permute},  {"bfe", extract},   {"bfi", insert},     {"setp", equal},
      {"selp", select},     {"shfl", shuffle},  {"vote", gather},   {"match", gather},   {"redux", gather},
      {"ld", load},         {"ldu", load},      {"tex", load},      {"st", store},       {"atom", atomic},
      {"red", atomic},      {"call", call},     {"ret", leave},     {"exit", act},       {"bra", act},
      {"brx", act},         {"bar", act},       {"barrier", act},   {"cp", act},         {"mbarrier", act},
      {"trap", act},        {"tensormap", act}, {"ldmatrix", load}, {"stmatrix", store}, {"movmatrix", transpose},
      {"mma", multiply},    {"wmma", multiply}, {"wgmma", multiply}};
  const auto found = rules.find(each.opcode);
  const flow_rule rule = found != rules.end() ? found->second : compute;
  const bool is_paired = !each.modifiers.empty() && each.modifiers.back().ends_with("16x2");
  if (is_paired && (rule == compute || rule == carry)) return halves;
  switch (rule) {
    case carry:
      return has_floats || each.has("hi") || each.has("wide") || each.has("sat") ? compute : rule;
    case convert:
      return has_floats || each.has("sat") ? compute : rule;
    case equal:
      return !has_floats && (each.has("eq") || each.has("ne")) && each.operands.size() == 3 ? rule : compute;
    case permute:
      return each.modifiers.size() == 1 ? rule : compute;
    case funnel_left:
      return each.has("l") ? rule : funnel_right;
    case multiply:
      return each.has("load") ? load : each.has("store") ? store : rule;
    case gather:
      return each.has("ballot") ? ballot : rule;
    default:
      return rule;
  }
}

// Finds the parameter that a load or a store names. A kernel's own is none.
bool find_parameter(const executor::instruction_site& site, const std::string& name, value_flow& flow) {
  const ptx::function& owner = *site.function;
  const auto find_in = [&](const auto& list, bool are_results, bool is_callees) {
    const auto found = std::ranges::find_if(list, [&](const auto& each) { return each.name == name; });
    if (found == list.end()) return false;
    flow.parameter = are_results ? value_flow::result_parameter : found - list.begin();
    flow.is_callees = is_callees;
    return true;
  };
  if (find_in(owner.parameters, false, false) || find_in(owner.results, true, false)) return !owner.is_kernel;
  // A call's arguments are stored just before it, and its result is loaded just after.
  const bool stores = site.instruction->opcode == "st";
  for (std::size_t i = site.instruction - owner.instructions.data(); i < owner.instructions.size();
       stores ? ++i : --i) {
    const ptx::instruction& each = owner.instructions[i];
    if (each.opcode != "call") continue;
    return std::ranges::any_of(each.operands,
                               [&](const ptx::operand& list) { return find_in(list.elements, !stores, true); });
  }
  return false;
}

}  // namespace

void flow_reader::add(const executor::lowered_instruction& lowered, const ptx::operand& each,
                      std::vector<flow_operand>& into) {
  for (const ptx::operand& element : each.elements) add(lowered, element, into);
  if (!each.elements.empty() && each.name.empty()) return;
  const auto found =
      std::ranges::find(lowered.registers, each.name, &executor::lowered_instruction::placed_register::name);
  if (found == lowered.registers.end()) {
    into.push_back({.value = each.name.empty() ? static_cast<std::uint64_t>(each.value) : UINT64_MAX});
    return;
  }
  for (std::uint32_t done = 0; done < found->bits; done += 64) {
    const std::uint32_t place = found->place + done / 8 * executor::warp_size;
    into.push_back({ids_.emplace(place, ids_.size()).first->second, place,
                    static_cast<std::uint8_t>(std::min(found->bits, 64U)), each.negated});
  }
}

value_flow flow_reader::read(const executor::lowered_instruction& lowered, const executor::instruction_site& site) {
  const ptx::instruction& each = lowered.text;
  value_flow flow;
  bool has_floats = false;
  for (const std::string& modifier : each.modifiers) {
    const std::uint32_t bits = ptx::type_bits(modifier);
    if (bits == 0) continue;
    flow.source_bits = std::min(bits, 64U);
    if (flow.bits == 0) flow.bits = flow.source_bits;
    flow.is_signed = modifier[0] == 's';
    has_floats |= is_float(modifier);
  }
  flow.rule = rule_of(each, has_floats);
  flow.zero_cancels = !has_floats && !each.has("xor");
  flow.wraps = each.has("wrap");
  flow.mode = each.has("up")     ? shuffle_mode::up
              : each.has("down") ? shuffle_mode::down
              : each.has("bfly") ? shuffle_mode::butterfly
                                 : shuffle_mode::index;

  if (each.guard) {
    add(lowered, *each.guard, flow.sources);
    flow.guard = flow.sources.front();
    flow.sources.clear();
  }
  const bool has_result =
      std::ranges::any_of(lowered.registers, &executor::lowered_instruction::placed_register::is_written);
  for (const ptx::operand& operand : each.operands) {
    const bool is_result = has_result && &operand == each.operands.data();
    add(lowered, operand, operand.kind == form::address ? flow.addresses : is_result ? flow.results : flow.sources);
    if (operand.kind != form::address || !each.has("param") || !find_parameter(site, operand.name, flow)) continue;
    flow.rule = flow.rule == flow_rule::load ? flow_rule::load_parameter : flow_rule::store_parameter;
    flow.offset = operand.value;
  }
  if (each.has("L2::cache_hint") && !flow.sources.empty()) flow.sources.pop_back();
  return flow;
}

}  // namespace warpmem::hazards
