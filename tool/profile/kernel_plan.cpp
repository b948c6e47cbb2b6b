#include "profile/kernel_plan.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

namespace warpmem::profile {
namespace {

struct machine_code {
  std::vector<sass::machine_access> accesses;
  resources compiled;
};

machine_code read_machine_code(const support::assembly& made, unsigned architecture) {
  if (!made.error.empty()) throw std::runtime_error(made.error);
  return {sass::read_cubin(made.cubin, architecture), parse_resources(made.messages)};
}

// Whether warpmem's code lies between an instruction and the innermost of the user's lines.
bool is_in_warpmem(const std::vector<ptx::source_line>& chain, const ptx::function& owner) {
  for (const ptx::source_line& each : chain) {
    if (ptx::is_warpmem_path(each.file)) return true;
    if (each.line != 0 && !ptx::is_library_path(each.file)) return false;
  }
  return owner.name.starts_with("_ZN7warpmem");  // with no line to go by
}

void apply(kernel_plan& plan, const executor::launch_info& launch, const machine_code& code) {
  std::map<const ptx::instruction*, site_plan*> plans;
  std::map<std::uint32_t, const ptx::function*> by_last_line;
  for (std::size_t i = 0; i < launch.sites.size(); ++i) {
    const executor::instruction_site& site = launch.sites[i];
    if (site.module != launch.module) continue;
    plans[site.instruction] = &plan.sites[i];
    plan.sites[i].is_compiled = true;
    by_last_line[site.function->instructions.back().ptx_line] = site.function;
  }
  std::uint32_t previous_end = 0;
  for (const auto& [last_line, function] : by_last_line) {
    model::function_rewrite rewrite = model::match(*function, std::exchange(previous_end, last_line), code.accesses);
    site_plan unused;
    const auto site = [&, first = function->instructions.data()](std::size_t index) -> site_plan& {
      const auto found = plans.find(first + index);
      return found != plans.end() ? *found->second : unused;
    };
    for (std::size_t i = 0; i < rewrite.instructions.size(); ++i) {
      site(i).rewrite = std::move(rewrite.instructions[i]);
      if (site(i).rewrite.sunk_by != 0) site(i + site(i).rewrite.sunk_by).has_sunk_loads = true;
    }
    for (const model::unrolled_loop& loop : rewrite.loops) {
      site(loop.first - 1).enters_loop = true;
      site(loop.first).starts_round = true;
      for (std::uint32_t i = loop.first; i <= loop.last; ++i) site(i).is_regrouped = true;
    }
  }
  plan.compiled = code.compiled;
}

// The sum of the numbers that stand just before each `label`.
std::uint32_t sum_before(std::string_view text, std::string_view label) {
  std::uint32_t sum = 0;
  for (std::size_t end = text.find(label); end != std::string_view::npos; end = text.find(label, end + 1)) {
    std::uint32_t number = 0;
    std::from_chars(text.data() + (text.substr(0, end).find_last_not_of("0123456789") + 1), text.data() + end, number);
    sum += number;
  }
  return sum;
}

}  // namespace

resources parse_resources(std::string_view messages) {
  return {true, sum_before(messages, " registers"), sum_before(messages, " bytes stack frame"),
          sum_before(messages, " bytes spill stores"), sum_before(messages, " bytes spill loads")};
}

kernel_plan plan_kernel(const executor::launch_info& launch, const support::assembly& made) {
  kernel_plan plan;
  plan.sites.resize(launch.sites.size());
  model::pipeline pipeline;
  try {
    apply(plan, launch, read_machine_code(made, launch.module->architecture()));
    pipeline = model::read_pipeline(sass::read_instructions(made.cubin));
  } catch (const std::runtime_error& error) {
    plan.remarks.push_back(std::string("The PTX is counted as written, with no merged, removed or spilled accesses: ") +
                           error.what() + ".");
  }
  if (launch.module->files().empty()) plan.remarks.emplace_back("There are no source lines. Build with -lineinfo.");
  if (launch.module->is_debug()) {
    plan.remarks.emplace_back("This is a debug build, whose traffic differs from a release build's. Build without -G.");
  }
  plan.timing = plan_timing(launch, pipeline);
  for (const code_block& each : plan.timing.blocks) plan.sites[each.counted_site].counts_block = true;
  for (std::uint32_t i = 0; i < plan.sites.size(); ++i) {
    const executor::instruction_site& site = launch.sites[i];
    site_plan& each = plan.sites[i];
    const auto chain = site.module->inlining_chain(*site.function, *site.instruction);
    const ptx::source_line* line = ptx::user_line(chain);
    each.is_in_user_code = line != nullptr && !ptx::is_library_path(line->file);
    each.is_in_warpmem = is_in_warpmem(chain, *site.function);
    const ptx::instruction& text = *site.instruction;
    if (text.opcode == "cp" && (text.has("ca") || text.has("cg")) && text.operands.size() > 2) {
      each.copy_bytes = text.operands[2].value;
      each.bypasses_l1 = text.has("cg");
    }
    if (each.counts_block || each.enters_loop || each.starts_round || !each.rewrite.spills.empty())
      plan.watched_sites.push_back(i);
  }
  return plan;
}

}  // namespace warpmem::profile
