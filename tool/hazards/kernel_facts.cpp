#include "hazards/kernel_facts.hpp"

#include <algorithm>

#include "hazards/value_uses.hpp"

namespace warpmem::hazards {
namespace {

using executor::instruction_site;

bool has_any(const ptx::instruction& each, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view name) { return each.has(name); });
}

bool is_toolkit_line(const ptx::source_line& line) {
  return ptx::is_library_path(line.file) && !ptx::is_warpmem_path(line.file);
}

// Unlike that, cuda::ptx only spells an instruction, and leaves its fences to the caller.
bool is_in_memcpy_async(const std::vector<ptx::source_line>& lines) {
  return std::ranges::any_of(lines, [](const ptx::source_line& line) {
    return is_toolkit_line(line) && line.file.find("memcpy_async") != std::string::npos;
  });
}

bool is_of_toolkit(const ptx::function& function) {
  return function.name.starts_with("_ZN3cub") || function.name.starts_with("_ZN6thrust");
}

bool is_warpmems(const instruction_site& site, const std::vector<ptx::source_line>& lines) {
  if (lines.empty()) return site.function->name.starts_with("_ZN7warpmem");
  const auto own = std::ranges::find_if_not(lines, is_toolkit_line);
  return own != lines.end() && ptx::is_warpmem_path(own->file);
}

void read_order(const ptx::instruction& each, site_facts& facts) {
  facts.acquires = has_any(each, {"acquire", "acq_rel"});
  facts.releases = has_any(each, {"release", "acq_rel"});
  // With no clusters, a cluster is one block.
  facts.traits.is_block_scoped = has_any(each, {"cta", "cluster"});
  facts.traits.is_system_scoped = has_any(each, {"sys", "volatile"});
}

void read_access(const ptx::instruction& each, std::uint32_t index, value_uses& uses, site_facts& facts) {
  access_traits& traits = facts.traits;
  traits.is_atomic = each.opcode == "atom" || each.opcode == "red";
  traits.writes = traits.is_atomic || each.opcode == "st";
  traits.is_strong = traits.is_atomic || facts.acquires || facts.releases || each.has("relaxed");
  traits.is_volatile = has_any(each, {"volatile", "cv"});
  traits.is_non_coherent = each.opcode == "tex" || each.opcode == "ldu" || each.has("nc");
  traits.is_coherent = traits.is_strong || traits.is_volatile || (each.has("cg") && !traits.is_non_coherent);
  facts.swaps = each.has("cas");
  facts.exchanges = each.has("exch");
  facts.clears = traits.is_atomic && each.has("and");
  if (each.opcode == "st" || each.opcode == "red" || traits.is_non_coherent) return;

  if (traits.is_strong || traits.is_volatile) {
    traits.decides = uses.decides(index);
    facts.only_returns = traits.decides && !uses.decides_here(index);
    traits.observes = traits.is_strong ? uses.is_read(index) : traits.decides;
  }
  if (!traits.is_strong && ((traits.is_volatile && uses.polls(index)) || uses.seeds_swap(index))) {
    traits.is_strong = true;
    traits.observes = traits.is_volatile;
    traits.is_volatile = false;
  }
  facts.waits = traits.decides && traits.is_strong && !facts.swaps && !facts.exchanges && uses.is_awaited(index);
}

void read_fence(const ptx::instruction& each, site_facts& facts) {
  if (each.has("proxy")) {
    const bool names_shared = has_any(each, {"shared", "shared::cta", "shared::cluster"});
    facts.fences_shared_proxy = each.has("async") && !each.has("global");
    facts.fences_global_proxy = each.has("async") && !names_shared;
    facts.acquires = facts.releases = false;
  } else if (!facts.acquires && !facts.releases) {
    facts.acquires = facts.releases = true;
  }
}

void read_mbarrier(const ptx::instruction& each, site_facts& facts) {
  const bool sets_up = has_any(each, {"init", "inval"}), waits = has_any(each, {"test_wait", "try_wait"});
  facts.traits = {.writes = !waits, .is_atomic = !sets_up && !waits, .is_strong = !sets_up};
  facts.acquires = facts.releases = !each.has("relaxed");
}

site_facts read_site(const instruction_site& site, std::uint32_t index, value_uses& uses, flow_reader& flows) {
  const ptx::instruction& each = *site.instruction;
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, each.opcode) != 0;
  };
  site_facts facts;
  for (const executor::lowered_instruction& lowered : site.lowered) facts.flows.push_back(flows.read(lowered, site));
  if (!is({"ld", "ldu", "st", "atom", "red", "tex", "cp", "mbarrier", "membar", "fence", "bar", "barrier", "call",
           "ldmatrix", "stmatrix", "wmma", "wgmma"}) ||
      facts.flows.empty()) {
    return facts;
  }
  facts.element_bytes = facts.flows.back().bits / 8;
  const std::vector<ptx::source_line> lines = lines_of(site);
  facts.has_user_line = site.module->files().empty() || std::ranges::any_of(lines, [](const ptx::source_line& line) {
                          return line.line != 0 && !ptx::is_library_path(line.file);
                        });
  read_order(each, facts);
  if (is({"membar", "fence"})) {
    read_fence(each, facts);
  } else if (is({"mbarrier"}) || (is({"cp"}) && each.has("mbarrier"))) {
    read_mbarrier(each, facts);
  } else if (is({"cp"})) {
    facts.traits = {.is_copy = true, .is_bulk = each.has("bulk")};
    facts.traits.is_in_toolkit = is_in_memcpy_async(lines);
    facts.reduces = each.has("reduce");
  } else if (is({"wgmma"})) {
    facts.traits = {.is_copy = true, .is_bulk = true, .is_product = true};
  } else if (is({"ldmatrix", "stmatrix", "wmma"})) {
    facts.traits = {.writes = is({"stmatrix"}) || each.has("store")};
  } else if (is({"call"})) {
    facts.traits = {.is_in_toolkit = is_in_memcpy_async(lines)};
    // With -G, atomicAdd and the like are calls.
    const bool may_be_atomic = each.text().find("tomic") != std::string::npos;
    facts.traits.decides = !may_be_atomic || uses.decides(index);
    facts.only_returns = may_be_atomic && facts.traits.decides && !uses.decides_here(index);
  } else if (is({"bar", "barrier"})) {
    facts.is_aligned_barrier = is({"bar"}) || each.has("aligned");
  } else {
    read_access(each, index, uses, facts);
    facts.loads_float = each.has("f32") || each.has("f64");
    facts.loads_lone_value = is({"ld"}) && !has_any(each, {"v2", "v4", "b128"}) && facts.element_bytes >= 4 &&
                             !lines.empty() && !ptx::is_library_path(lines[0].file) && uses.is_only_load_there(index);
    facts.traits.is_in_toolkit =
        lines.empty() ? is_of_toolkit(*site.function) : std::ranges::all_of(lines, is_toolkit_line);
  }
  const bool reads_words =
      is({"ld"}) && !facts.traits.is_strong && facts.element_bytes * facts.flows.back().results.size() == 16;
  facts.traits.may_overhang = ((is({"cp"}) && facts.traits.is_copy) || reads_words) && is_warpmems(site, lines);
  return facts;
}

bool is_partial_barrier(const ptx::instruction& each) {
  if (each.opcode != "bar" && each.opcode != "barrier") return each.opcode == "mbarrier" || each.opcode == "wgmma";
  return each.operands.size() > (each.has("red") ? 3U : 1U);
}

}  // namespace

kernel_facts::kernel_facts(const executor::launch_info& launch, place_table& places)
    : kernel_(*launch.kernel), sites_(launch.sites), places_(places), direct_(2 * sites_.size()) {
  is_toolkits = is_of_toolkit(kernel_);
  is_debug = launch.module->is_debug();
  flow_reader flows;
  while (facts_.size() < sites_.size()) {
    const auto own = sites_.subspan(facts_.size(), sites_[facts_.size()].function->instructions.size());
    value_uses uses(own);
    for (std::uint32_t i = 0; i < own.size(); ++i) {
      const site_facts& made = facts_.emplace_back(read_site(own[i], i, uses, flows));
      const bool orders = made.acquires || made.releases;
      has_partial_barriers |= is_partial_barrier(*own[i].instruction);
      if (own[i].instruction->opcode == "mbarrier" || own[i].instruction->opcode == "cp" || made.traits.is_product) {
        has_bulk_copies |= made.traits.is_bulk;
        continue;
      }
      has_fences |= orders;
      has_waits |= made.waits;
      has_device_fences |= orders && !made.traits.is_block_scoped;
    }
  }
  registers = flows.registers();
}

bool kernel_facts::has_barrier_between(const support::source_position& first, std::uint32_t last_line) const {
  return std::ranges::any_of(sites_, [&](const instruction_site& site) {
    const ptx::instruction& each = *site.instruction;
    if ((each.opcode != "bar" && each.opcode != "barrier") || each.has("warp")) return false;
    return std::ranges::any_of(lines_of(site), [&](const ptx::source_line& at) {
      return at.file == first.file && at.line > first.line && at.line < last_line;
    });
  });
}

access_traits kernel_facts::traits_of(std::uint32_t site, bool writes) const {
  access_traits traits = facts_[site].traits;
  traits.writes |= writes;
  if (writes && facts_[site].reduces) traits.is_atomic = traits.is_strong = true;
  return traits;
}

std::vector<const instruction_site*> kernel_facts::sites_of(std::span<const std::uint32_t> calls) const {
  constexpr std::size_t max_calls_shown = 12;
  std::vector<const instruction_site*> sites;
  for (std::size_t i = calls.size(); i-- > 0 && sites.size() < max_calls_shown;) sites.push_back(&sites_[calls[i]]);
  return sites;
}

place_id kernel_facts::add_place(std::uint32_t site, bool writes, std::uint32_t width) {
  const place_id made = places_.add(kernel_, sites_[site], {}, traits_of(site, writes), width);
  direct_[2 * site + writes].store(made + 1, std::memory_order_release);
  return made;
}

place_id kernel_facts::place_through_calls(std::uint32_t site, bool writes, std::uint32_t width,
                                           std::span<const std::uint32_t> calls) {
  access_traits traits = traits_of(site, writes);
  bool only_returns = facts_[site].only_returns;
  for (;; calls = calls.first(calls.size() - 1)) {
    const site_facts& call = facts_[calls.back()];
    traits.is_in_toolkit |= traits.is_copy && call.traits.is_in_toolkit;
    if (only_returns) traits.decides = call.traits.decides;
    only_returns &= call.only_returns;
    if (calls.size() == 1 || call.has_user_line) break;
  }
  const std::scoped_lock held(lock_);
  const auto [found, is_new] = called_.try_emplace({site, writes, calls.back()});
  if (is_new) found->second = places_.add(kernel_, sites_[site], sites_of(calls.last(1)), traits, width);
  return found->second;
}

support::hazard_place kernel_facts::show(std::uint32_t site, std::span<const std::uint32_t> calls) const {
  return show_site(kernel_, sites_[site], sites_of(calls));
}

bool kernel_facts::is_same_source(std::uint32_t a, std::uint32_t b) const {
  const auto is_same = [](const ptx::source_line& x, const ptx::source_line& y) {
    return x.file == y.file && x.line == y.line && x.column == y.column;
  };
  const std::vector<ptx::source_line> first = lines_of(sites_[a]);
  return !first.empty() && std::ranges::equal(first, lines_of(sites_[b]), is_same);
}

}  // namespace warpmem::hazards
