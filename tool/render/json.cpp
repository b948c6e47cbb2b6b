// The JSON report, and the HTML page, which is that report with the sources and a script that draws it.
// docs/explain.md describes the format. Within a version, names may be added but never changed.
#include <cmath>
#include <set>

#include "render/json_parts.hpp"
#include "render/report.hpp"

namespace warpmem::render {
namespace {

constexpr std::string_view page =
#include "page.inc"
    ;

double microseconds(double nanoseconds) { return std::round(nanoseconds) / 1000; }

void add(value& object, const profile::location& at) {
  object["file"] = or_null(at.line != 0, at.file);
  object["line"] = or_null(at.line != 0, at.line);
  object["column"] = or_null(at.line != 0 && at.column != 0, at.column);
}

void add(value& object, const profile::counts& traffic, profile::memory_space space, std::uint64_t distinct_sectors) {
  object["requests"] = traffic.requests;
  object["lanes"] = traffic.lanes;
  object[unit_of(space)] = traffic.cost;
  object[std::string("ideal_") + unit_of(space)] = traffic.ideal;
  if (space == profile::memory_space::global) object["distinct_sectors"] = distinct_sectors;
}

void add_place(value& object, const profile::location& at, const profile::access& access) {
  add(object, at);
  value& calls = object["inlined_into"] = value::array();
  if (at != access.at) return;
  for (const profile::location& call : access.inlined_into) add(calls.emplace_back(), call);
}

value describe(const profile::instruction& instruction) {
  value object;
  object["ptx_line"] = instruction.ptx_line;
  object["ptx"] = instruction.text;
  return object;
}

value describe(const profile::access& access) {
  value object;
  add_place(object, access.at, access);
  object["in_warpmem"] = access.is_in_warpmem;
  object["space"] = name_of(access.space);
  object["operation"] = name_of(access.kind);
  object["width"] = or_null(access.width != 0, access.width);
  add(object, access.traffic, access.space, access.distinct_sectors);
  object["estimated"] = or_null(!access.doubt.empty(), access.doubt);
  value& lanes = object["worst_request"] = value();
  for (unsigned lane = 0; lane < model::warp_size && access.worst.active != 0; ++lane) {
    lanes.push_back(or_null((access.worst.active >> lane & 1) != 0, access.worst.addresses[lane]));
  }
  if (access.space == profile::memory_space::shared && access.worst.active != 0)
    object["lanes_in_a_pass"] = lanes_in_a_pass(access);
  value& instructions = object["instructions"] = value::array();
  for (const profile::instruction& each : access.instructions) {
    value& entry = instructions.emplace_back(describe(each));
    entry["widths"] = or_null(access.width != 0, each.widths);
    add(entry, each.traffic, access.space, each.distinct_sectors);
  }
  return object;
}

value describe(const profile::timing& timing, const model::demand& asked) {
  const auto whole = [](double count) { return std::llround(count); };
  value object, bounds;
  object["gpu"] = timing.card;
  object["microseconds"] = microseconds(timing.predicted.nanoseconds);
  object["limit"] = name_of(timing.predicted.bound_by);
  object["dram_read_bytes"] = whole(asked.dram_read_bytes);
  object["dram_write_bytes"] = whole(asked.dram_write_bytes);
  object["l2_read_bytes"] = whole(asked.l2_read_sectors * model::sector_bytes);
  object["l2_write_bytes"] = whole((asked.l2_write_sectors + asked.l2_atomic_sectors) * model::sector_bytes);
  object["unsure"] = or_null(!timing.doubt.empty(), timing.doubt);
  for (std::size_t i = 0; i < model::limit_names.size(); ++i)
    bounds[model::limit_names[i]] = microseconds(timing.predicted.bounds[i]);
  object["bounds"] = std::move(bounds);
  return object;
}

value describe(const profile::launch& launch) {
  value object;
  object["kernel"] = launch.kernel;
  object["index"] = launch.index;
  object["grid"] = launch.grid;
  object["block"] = launch.block;
  object["blocks_run"] = launch.blocks_run;
  object["sampled"] = launch.is_sampled;
  object["completed"] = launch.completed;
  object["target"] = launch.target;
  const profile::resources& compiled = launch.compiled;
  object["registers"] = or_null(compiled.is_known, compiled.registers);
  object["stack_frame_bytes"] = or_null(compiled.is_known, compiled.stack_frame);
  object["spill_store_bytes"] = or_null(compiled.is_known, compiled.spill_stores);
  object["spill_load_bytes"] = or_null(compiled.is_known, compiled.spill_loads);
  object["remarks"] = launch.remarks;
  value totals, estimated = value::array(), accesses = value::array(), removed = value::array();
  for (std::size_t i = 0; i < launch.totals.size(); ++i) {
    totals[profile::total_names[i]] = launch.totals[i].value;
    if (launch.totals[i].is_estimate) estimated.push_back(profile::total_names[i]);
  }
  for (const profile::access& each : launch.accesses) accesses.push_back(describe(each));
  for (const profile::instruction& each : launch.removed) add(removed.emplace_back(describe(each)), each.at);
  object["predicted"] = describe(launch.timing, actual_demand(demand_of(launch), launch));
  object["totals"] = std::move(totals);
  object["estimated_totals"] = std::move(estimated);
  object["accesses"] = std::move(accesses);
  object["removed_instructions"] = std::move(removed);
  return object;
}

value describe(const rules::finding& finding, rules::source_files& sources) {
  value object;
  object["rule"] = finding.broken->name;
  object["severity"] = name_of(finding.level);
  object["kernel"] = finding.launch->kernel;
  add_place(object, finding.at, *finding.access);
  value& others = object["also_at"] = value::array();
  for (const profile::location& at : finding.also_at) add(others.emplace_back(), at);
  const std::string_view source = sources.line(finding.at.file, finding.at.line);
  object["source"] = or_null(!source.empty(), source);
  object["what"] = finding.said.what;
  object["why"] = finding.said.why;
  object["fix"] = finding.said.fix;
  object["gain"] = gain_text(finding);
  object["speedup"] = std::round(finding.speedup * 100) / 100;
  object["full_gpu_speedup"] = std::floor(finding.full_gpu_speedup * 100) / 100;
  return object;
}

value describe(const support::run_outcome::stopped_process& stopped) {
  value object;
  object["kind"] = stopped.status == support::exit_status::fault         ? "fault"
                   : stopped.status == support::exit_status::unsupported ? "unsupported"
                                                                         : "error";
  object["in_child"] = stopped.is_child;
  object["report"] = stopped.report;
  return object;
}

value describe(const support::refused_launch& refused, std::uint64_t count) {
  value object;
  object["kernel"] = or_null(!refused.kernel.empty(), refused.kernel);
  object["reason"] = refused.reason;
  object["count"] = count;
  return object;
}

using launch_filter = std::function<bool(const profile::launch&)>;

// All but the closing brace, with the launches that `wants` and those of the findings.
void write_members(const report& shown, rules::source_files& sources, const launch_filter& wants,
                   const text_sink& write) {
  write(fmt::format(R"({}{},"launches":[)", json_start, shown.outcome.status));
  std::map<std::size_t, std::size_t> indices;  // of the findings' launches, by their position in the journal
  for (const rules::finding& each : shown.findings) indices[each.position] = 0;
  std::size_t written = 0;
  shown.journal.read([&](const profile::launch& launch, std::size_t position) {
    const bool has_finding = indices.contains(position);
    if (!wants(launch) && !has_finding) return;
    if (has_finding) indices[position] = written;
    if (written++ != 0) write(",");
    write(dump(describe(launch)));
  });

  value findings = value::array();
  for (const rules::finding& each : shown.findings) {
    value& entry = findings.emplace_back(describe(each, sources));
    entry["launch"] = indices.at(each.position);
    entry["access"] = each.access - each.launch->accesses.data();
  }
  write(fmt::format(R"(],"findings":{},{})", dump(findings), outcome_members(shown.outcome)));
}

}  // namespace

std::string outcome_members(const support::run_outcome& outcome) {
  value faults = value::array(), refusals = value::array();
  for (const auto& each : outcome.stops) faults.push_back(describe(each));
  for (const std::string& each : outcome.bad_reads)
    faults.push_back(describe(support::run_outcome::stopped_process{support::exit_status::fault, each}));
  for (const auto& [launch, count] : outcome.refusals) refusals.push_back(describe(launch, count));
  return fmt::format(R"("faults":{},"refused_launches":{},"interrupted":{})", dump(faults), dump(refusals),
                     outcome.interrupt != 0);
}

void json(const report& shown, rules::source_files& sources, const text_sink& write) {
  write_members(shown, sources, [](const profile::launch&) { return true; }, write);
  write("}\n");
}

void html(const report& shown, rules::source_files& sources, const text_sink& write) {
  std::set<std::string> paths;
  const auto note_files = [&](const profile::launch& launch) {
    for (const profile::access& each : launch.accesses) paths.insert(each.at.file);
  };
  for (const rules::finding& each : shown.findings) {
    note_files(*each.launch);
    paths.insert(each.at.file);
  }

  // A benchmark's hundreds of equal launches would make the page huge.
  constexpr std::size_t launches_of_a_kernel = 20;
  std::map<std::string, std::size_t> seen;
  const auto is_early = [&](const profile::launch& launch) {
    if (++seen[launch.kernel] > launches_of_a_kernel) return false;
    note_files(launch);
    return true;
  };
  // With no `<` in it, no text of the user's can end the script element that holds the data.
  const auto write_data = [&](std::string_view text) {
    std::string escaped;
    for (const char each : text) each == '<' ? escaped += "\\u003c" : escaped += each;
    write(escaped);
  };

  constexpr std::string_view marker = "REPORT_JSON";
  write(page.substr(0, page.find(marker)));
  write_members(shown, sources, is_early, write_data);
  value files = value::object();
  for (const std::string& path : paths) files[path] = sources.lines(path);
  value kernels = value::array(), limits;
  for (const kernel_view& each : shown.kernels) {
    const std::string& name = each.launch->kernel;
    kernels.push_back(
        {{"kernel", name}, {"name", shown.short_names.at(name)}, {"microseconds", microseconds(each.nanoseconds)}});
  }
  for (std::size_t i = 0; i < model::limit_names.size(); ++i)
    limits[model::limit_names[i]] = limit_text(static_cast<model::limit>(i));
  write_data(fmt::format(R"(,"launches_recorded":{},"kernels":{},"limits":{},"remarks":{},"sources":{}}})",
                         shown.launches, dump(kernels), dump(limits), dump(closing_remarks(shown.outcome)),
                         dump(files)));
  write(page.substr(page.find(marker) + marker.size()));
}

bool starts_report(std::string_view start) {
  return start.starts_with(json_start) || start.starts_with(sarif_start) ||
         start.starts_with(page.substr(0, page.find("</title>")));
}

}  // namespace warpmem::render
