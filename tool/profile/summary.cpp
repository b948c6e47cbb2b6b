#include "profile/summary.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "profile/records.hpp"

namespace warpmem::profile {
namespace {

using form = model::spacing::form;

// One instruction, on its way into an access.
struct part {
  const site_result* site = nullptr;
  access alone;
  found_record record;
};

void locate(access& result, const executor::instruction_site& site) {
  // Code that the compiler merged has line 0. The nearest line would be a guess, so it stays unknown.
  const auto chain = site.module->inlining_chain(*site.function, *site.instruction);
  const ptx::source_line* line = ptx::user_line(chain);
  if (line == nullptr) return;
  if (ptx::is_library_path(line->file)) {
    // A library's kernel is often one call. The innermost line in its folder or a sibling tells its parts apart,
    // but for the helpers in detail/, which all of them use.
    const std::filesystem::path folder = std::filesystem::path(line->file).parent_path();
    line = &*std::ranges::find_if(chain, [&](const ptx::source_line& each) {
      const std::filesystem::path own = std::filesystem::path(each.file).parent_path();
      return each.line != 0 &&
             (own == folder || (own.parent_path() == folder.parent_path() && own.filename() != "detail"));
    });
  }
  result.at = {line->file, line->line, line->column};
  while (++line != chain.data() + chain.size()) {
    if (line->line != 0 && !ptx::is_library_path(line->file))
      result.inlined_into.push_back({line->file, line->line, line->column});
  }
}

std::string doubt_about(const site_key& key, const kernel_plan& plan) {
  const model::rewrite& rewrite = plan.sites[key.site].rewrite;
  if (!plan.compiled.is_known) return "ptxas did not run";
  if (!plan.sites[key.site].is_compiled) return "a function of another file is counted as its PTX stands";
  if (key.kind == operation::spill_load || key.kind == operation::spill_store) {
    return "spills are not in the PTX, and are counted as often as the code around them";
  }
  if (key.kind == operation::texture) return "textures are counted like global loads";
  if (rewrite.kind == model::rewrite::form::retried) return "this atomic is a loop, which other warps can prolong";
  if (key.kind == operation::atomic && key.space == memory_space::shared)
    return "lanes that update one word may also take turns";
  if (rewrite.is_uneven) return "ptxas made copies of different widths";
  return {};
}

bool walks(const observations& seen, const model::spacing& spacing, std::uint32_t record_bytes) {
  std::uint64_t moves = 0, short_moves = 0;
  for (const auto& [step, count] : seen.steps) {
    moves += count;
    const bool stays_in_row = spacing.kind != form::regular || step < std::abs(spacing.stride);
    if (step != 0 && step <= 2 * record_bytes && stays_in_row) short_moves = std::max(short_moves, count);
  }
  return 2 * short_moves > moves;
}

void keep_worst(access& result, model::request request) {
  using model::line_bytes;
  std::uint64_t lowest = ~std::uint64_t{0};
  model::for_each_lane(request.active, [&](unsigned lane) { lowest = std::min(lowest, request.addresses[lane]); });
  const std::uint64_t shift = lowest / line_bytes * line_bytes;
  for (std::uint64_t& address : request.addresses) address -= shift;
  result.worst = request;
  result.worst_shift = static_cast<std::int64_t>(shift - result.array.address);
}

array_extent array_of(const model::request& request, memory_space space, const executor::launch_info& info,
                      const array_finder& array_at) {
  if (request.active == 0) return {};
  const std::uint64_t address = request.addresses[std::countr_zero(request.active)];
  if (space == memory_space::global || space == memory_space::constant) return array_at(address);
  if (space == memory_space::local) return {};
  for (const executor::shared_variable& each : info.shared_variables) {
    const bool is_dynamic = &each == &info.shared_variables[executor::shared_variable::dynamic_index];
    const std::uint32_t size = is_dynamic ? info.dynamic_shared_bytes : each.size;
    if (address - each.offset < size) return {each.offset, size};
  }
  return {};
}

part describe(const site_key& key, const site_result& site, const found_record& record,
              const executor::launch_info& info, const kernel_plan& plan, const array_finder& array_at) {
  access result;
  locate(result, info.sites[key.blamed]);
  result.is_in_warpmem = key.is_in_warpmem;
  result.space = key.space;
  result.kind = key.kind;
  result.traffic = site.seen.traffic;
  result.doubt = doubt_about(key, plan);
  result.spacing = usual_spacing(site.seen);
  result.walks = walks(site.seen, result.spacing, record.bytes);
  result.straddling = site.seen.straddling;
  result.array = array_of(site.seen.worst.request, key.space, info, array_at);
  const site_timing& timing = plan.timing.sites[key.site];
  // Past a barrier, another thread may have changed or read the value.
  if (!timing.is_ordered && !plan.timing.has_barrier) result.repeats = site.seen.traced.repeats;
  result.copies_parameter = timing.copies_parameter && key.space == memory_space::local;
  result.asked = site.asked;
  const ptx::instruction& source = *info.sites[key.site].instruction;
  instruction& listed = result.instructions.emplace_back(
      instruction{result.at, source.ptx_line, source.text(), {}, site.seen.traffic, site.seen.sectors.size()});
  // A bulk copy's size can differ from one execution to the next.
  const bool is_bulk = key.kind == operation::bulk_load || key.kind == operation::bulk_store;
  for (const model::piece& each : site.pieces) listed.widths.push_back(is_bulk ? 0 : each.width);
  if (!listed.widths.empty()) result.width = std::ranges::max(listed.widths);
  return {&site, std::move(result), record};
}

// `parts` starts with the costliest, which gives the access its pattern.
access combine(const std::vector<const part*>& parts) {
  access result = parts[0]->alone;
  result.neighbours = {parts[0]->record.bytes, parts[0]->record.instructions, 0};
  observations seen;
  for (const part* each : parts) {
    seen.merge(each->site->seen);
    if (each->record.number == parts[0]->record.number) result.neighbours.own_instructions += each->site->pieces.size();
    if (each == parts[0]) continue;
    result.instructions.push_back(each->alone.instructions[0]);
    result.walks |= each->alone.walks;
    result.copies_parameter |= each->alone.copies_parameter;
    result.repeats += each->alone.repeats;
    result.asked.add(each->alone.asked);
    if (result.doubt.empty()) result.doubt = each->alone.doubt;
    if (result.inlined_into != each->alone.inlined_into) result.inlined_into.clear();
  }
  std::ranges::sort(result.instructions, {}, &instruction::ptx_line);
  result.traffic = seen.traffic;
  result.straddling = seen.straddling;
  result.distinct_sectors = seen.sectors.size();
  result.bursts = seen.sectors.pairs();
  result.lines = seen.traced.lines;
  result.turns = seen.turns + static_cast<std::uint64_t>(seen.traced.asked.l2_atomic_sectors);
  keep_worst(result, seen.worst.request);
  return result;
}

// The compiler gives all the loads of one statement the same place, so their patterns must tell them apart.
bool belongs(const access& next, const access& leader) {
  if (next.spacing.kind == form::unknown || next.space == memory_space::local) return true;
  if (next.spacing != leader.spacing) return false;
  return next.spacing.kind != form::irregular || next.walks == leader.walks;
}

std::vector<access> group(std::vector<part>& parts) {
  std::ranges::sort(parts, std::greater{}, [](const part& each) {
    return std::tuple(each.alone.spacing.kind != form::unknown, each.alone.traffic.cost,
                      ~each.alone.instructions[0].ptx_line);
  });
  using place = std::tuple<location, memory_space, operation, std::uint32_t, bool>;
  std::map<place, std::vector<std::vector<const part*>>> places;
  for (const part& each : parts) {
    auto& groups =
        places[{each.alone.at, each.alone.space, each.alone.kind, each.alone.width, each.alone.is_in_warpmem}];
    const auto found =
        std::ranges::find_if(groups, [&](const auto& members) { return belongs(each.alone, members[0]->alone); });
    (found != groups.end() ? *found : groups.emplace_back()).push_back(&each);
  }
  std::vector<access> accesses;
  for (const auto& [where, groups] : places) {
    for (const auto& members : groups) accesses.push_back(combine(members));
  }
  return accesses;
}

void add_to_totals(launch& result, const access& each, const observations& seen) {
  enum : std::size_t {
    load_requests,
    load_sectors,
    store_requests,
    store_sectors,
    shared_loads,
    shared_stores,
    local_loads,
    local_stores
  };
  const auto add = [&](std::size_t index, std::uint64_t value) {
    result.totals.at(index).value += value;
    result.totals.at(index).is_estimate |= value != 0 && !each.doubt.empty();
  };
  const bool writes = is_write(each.kind), is_plain = each.kind == operation::load || each.kind == operation::store;
  if (each.space == memory_space::local) add(writes ? local_stores : local_loads, each.traffic.cost);
  if (each.space == memory_space::shared && is_plain) add(writes ? shared_stores : shared_loads, each.traffic.cost);
  add(shared_loads, seen.retries.cost);
  if (each.space == memory_space::global && (is_plain || each.kind == operation::async_load)) {
    add(writes ? store_requests : load_requests, each.traffic.requests);
    add(writes ? store_sectors : load_sectors, seen.bypassed != 0 ? seen.bypassed : each.traffic.cost);
  }
}

// Accesses that use the same bursts need them only once.
void share_bursts(std::vector<access>& accesses, bool of_writes, std::uint64_t distinct) {
  const auto counts = [&](const access& each) { return is_write(each.kind) == of_writes; };
  double sum = 0;
  for (const access& each : accesses) sum += counts(each) ? static_cast<double>(each.bursts) : 0;
  for (access& each : accesses) {
    if (counts(each) && sum > 0)
      each.bursts = std::llround(static_cast<double>(each.bursts) / sum * static_cast<double>(distinct));
  }
}

location definition_of(const executor::launch_info& info) {
  if (info.kernel->locations.empty()) return {};
  const ptx::location& first = info.kernel->locations.front();
  const auto file = info.module->files().find(first.file);
  return file != info.module->files().end() ? location{file->second, first.line, first.column} : location{};
}

}  // namespace

void summarise(launch& result, const executor::launch_info& info, const kernel_plan& plan, const site_results& sites,
               const array_finder& array_at) {
  result.at = definition_of(info);
  // Of the compilers of Python, only Triton fixes the size of a block.
  result.is_triton = result.at.file.ends_with(".py") && !info.kernel->required_threads.empty();
  std::map<site_key, found_record> records = find_records(sites);
  std::vector<part> parts;
  sector_set read, written;
  for (const auto& [key, site] : sites) {
    part next = describe(key, site, records[key], info, plan, array_at);
    add_to_totals(result, next.alone, site.seen);
    (is_write(key.kind) ? written : read).merge(site.seen.sectors);
    if (site.pieces.empty()) {
      result.removed.push_back(std::move(next.alone.instructions[0]));
    } else {
      parts.push_back(std::move(next));
    }
  }
  result.distinct_sectors = read.size() + written.size();
  result.accesses = group(parts);
  share_bursts(result.accesses, false, read.pairs());
  share_bursts(result.accesses, true, written.pairs());
}

}  // namespace warpmem::profile
