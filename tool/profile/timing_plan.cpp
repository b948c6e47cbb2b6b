#include "profile/timing_plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace warpmem::profile {
namespace {

using names = std::initializer_list<std::string_view>;

// A division's line also has a slow path that seldom runs.
constexpr double most_instructions_a_line = 24;
// The special functions' unit takes four lanes a cycle, and the doubles' sixteen.
constexpr double special_slots = 6, double_slots = 2;
constexpr double cycles_without_machine_code = 4;

bool is_one_of(const ptx::instruction& text, names opcodes) { return std::ranges::count(opcodes, text.opcode) != 0; }

bool has_any(const ptx::instruction& text, names modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view each) { return text.has(each); });
}

bool may_wait_for_memory(const ptx::instruction& text) {
  return is_one_of(text, {"ld", "ldu", "atom", "tex"}) && !has_any(text, {"param", "shared", "const"});
}

site_timing read_modifiers(const ptx::instruction& text) {
  site_timing site;
  site.rank = has_any(text, {"cs", "lu", "L2::evict_first"}) ? model::priority::first
              : text.has("L2::evict_last")                   ? model::priority::last
                                                             : model::priority::normal;
  site.has_policy = text.has("L2::cache_hint");
  site.is_ordered = has_any(text, {"volatile", "relaxed", "acquire", "release", "cv", "mmio"});
  site.passes_l1 = text.has("cg") || (site.is_ordered && !text.has("cta"));
  site.fetches_line = has_any(text, {"L2::128B", "L2::256B"}) || text.opcode == "prefetch";
  site.is_float = has_any(text, {"f16", "f16x2", "bf16", "bf16x2", "f32", "f64"});
  if (text.opcode == "applypriority") site.hint = model::line_use::demote;
  if (text.opcode == "discard") site.hint = model::line_use::discard;
  // Shared memory has an instruction that counts the lanes at each address.
  site.combines_lanes = is_one_of(text, {"atom", "red"}) && text.has("shared") && text.has("add") && !site.is_float &&
                        text.operands.back().kind == ptx::operand::form::integer && text.operands.back().value == 1;
  return site;
}

void mark_parameter_copies(const executor::launch_info& launch, timing_plan& plan) {
  std::set<std::string_view> loaded;
  const auto values_of = [](const ptx::operand& each) {
    return each.elements.empty() ? std::span(&each, 1) : std::span(each.elements);
  };
  for (std::size_t i = 0; i < launch.sites.size() && launch.sites[i].function == launch.kernel; ++i) {
    const ptx::instruction& text = *launch.sites[i].instruction;
    if (text.operands.size() < 2) continue;
    if (text.opcode == "ld" && text.has("param")) {
      for (const ptx::operand& each : values_of(text.operands[0])) loaded.insert(each.name);
    } else if (text.opcode == "st") {
      plan.sites[i].copies_parameter = loaded.contains(values_of(text.operands[1])[0].name);
    }
  }
}

void add_instruction(code_block& block, const ptx::instruction& text, double instructions, double cycles) {
  const bool is_special =
      is_one_of(text, {"ex2", "lg2", "sin", "cos", "tanh", "rcp", "rsqrt", "sqrt"}) ||
      (text.opcode == "cvt" && has_any(text, {"f32", "f64"}) && has_any(text, {"rzi", "rni", "f64"}));
  const bool is_double = text.has("f64") && is_one_of(text, {"add", "sub", "mul", "fma", "div"});
  block.instructions +=
      is_special && instructions > 0 ? instructions + special_slots : instructions * (is_double ? double_slots : 1);
  block.cycles += cycles;
  block.shuffles += text.opcode == "shfl" ? 1 : 0;
  block.has_matrix_product |= is_one_of(text, {"mma", "wgmma"}) || (text.opcode == "wmma" && text.has("mma"));
  if (text.opcode == "cp" && !text.has("bulk") && has_any(text, {"wait_group", "wait_all"})) {
    block.copy_waits += 1.0 / (1.0 + (text.operands.empty() ? 0 : static_cast<double>(text.operands[0].value)));
  }
}

void add_block(std::span<const executor::instruction_site> sites, std::uint32_t first, std::uint32_t end,
               const std::vector<const model::compiled_line*>& lines, timing_plan& plan) {
  // Most lines become one instruction, so the usual count says how often ptxas repeated the block.
  std::vector<unsigned> counts;
  for (std::uint32_t i = first; i < end; ++i) {
    if (lines[i] != nullptr && lines[i]->instructions != 0 && sites[i].instruction->opcode != "bra")
      counts.push_back(lines[i]->instructions);
  }
  std::ranges::sort(counts);
  const double copies = counts.empty() ? 1 : counts[(counts.size() - 1) / 2];

  code_block& block = plan.blocks.emplace_back();
  block.counted_site = first;
  bool has_loaded = false;
  const bool follows_branch =
      first > 0 && sites[first - 1].instruction->opcode == "bra" && sites[first - 1].instruction->guard;
  block.is_predicated = follows_branch && lines[first - 1] != nullptr && !lines[first - 1]->branches;
  for (std::uint32_t i = first; i < end; ++i) {
    const ptx::instruction& text = *sites[i].instruction;
    plan.sites[i].block = plan.blocks.size() - 1;
    plan.sites[i].follows_load = has_loaded;
    if (text.opcode == "st" || may_wait_for_memory(text)) has_loaded = text.opcode != "st";
    // The executor may fuse a product into a sum, and then does not run it.
    if (!is_one_of(text, {"mul", "neg"})) block.counted_site = i;
    if (lines[i] == nullptr) {
      add_instruction(block, text, 1, cycles_without_machine_code);
    } else if (lines[i]->instructions != 0) {
      const double instructions = std::min(lines[i]->instructions / copies, most_instructions_a_line);
      add_instruction(block, text, instructions, instructions * lines[i]->cycles / lines[i]->instructions);
    }
  }
}

void add_blocks(const executor::launch_info& launch, const std::vector<const model::compiled_line*>& lines,
                timing_plan& plan) {
  std::set<std::uint32_t> starts;
  for (std::uint32_t i = 0; i < launch.sites.size(); ++i) {
    const executor::instruction_site& site = launch.sites[i];
    if (is_one_of(*site.instruction, {"bra", "brx", "ret", "exit"})) starts.insert(i + 1);
    if (site.instruction != site.function->instructions.data()) continue;
    starts.insert(i);
    for (const auto& [name, index] : site.function->labels) starts.insert(i + index);
  }
  starts.insert(launch.sites.size());
  for (auto first = starts.begin(), next = std::next(first); next != starts.end(); first = next++) {
    add_block(launch.sites, *first, *next, lines, plan);
  }
}

}  // namespace

timing_plan plan_timing(const executor::launch_info& launch, const model::pipeline& compiled) {
  static const model::compiled_line removed;
  timing_plan plan;
  std::vector<const model::compiled_line*> lines;  // null where ptxas did not see it
  std::map<std::uint32_t, std::uint32_t> load_at;  // by line
  std::uint32_t previous_line = 0;
  for (const executor::instruction_site& site : launch.sites) {
    const ptx::instruction& text = *site.instruction;
    const auto index = static_cast<std::uint32_t>(lines.size());
    site_timing& timing = plan.sites.emplace_back(read_modifiers(text));
    plan.has_barrier |= is_one_of(text, {"bar", "barrier"});
    if (compiled.lines.empty() || site.module != launch.module) {
      lines.push_back(nullptr);
      if (may_wait_for_memory(text)) plan.trips.push_back({1, {{index}}});
      continue;
    }
    // Inline assembly can put several instructions on a line. The first pays for all.
    const auto found = compiled.lines.find(text.ptx_line);
    const bool is_first = std::exchange(previous_line, text.ptx_line) != text.ptx_line;
    lines.push_back(found != compiled.lines.end() && is_first ? &found->second : &removed);
    timing.combines_lanes |= lines.back()->combines_lanes;
    if (may_wait_for_memory(text)) load_at.emplace(text.ptx_line, index);
  }
  add_blocks(launch, lines, plan);
  mark_parameter_copies(launch, plan);

  for (const model::round_trip& trip : compiled.trips) {
    timing_plan::trip made;
    for (const model::round_trip::member& each : trip.members) {
      if (!load_at.contains(each.ptx_line)) continue;
      if (made.members.empty()) made.each = 1.0 / each.copies_in_block;
      made.members.push_back({load_at.at(each.ptx_line), each.copies});
    }
    if (!made.members.empty()) plan.trips.push_back(std::move(made));
  }
  for (const timing_plan::trip& trip : plan.trips)
    plan.sites[trip.members[0].site].trips += static_cast<float>(trip.each);
  return plan;
}

}  // namespace warpmem::profile
