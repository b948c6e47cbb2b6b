// The JSON report, and the HTML page, which is that report with the sources and a script that draws it.
// docs/explain.md describes the format. Within a version, names may be added but never changed.
#include <nlohmann/json.hpp>

#include "render/report.hpp"

namespace warpmem::render {
namespace {

using value = nlohmann::ordered_json;

constexpr int version = 1;

value or_null(bool is_known, value known) { return is_known ? std::move(known) : value(); }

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

void add_place(value& object, const profile::access& access) {
  add(object, access.at);
  value& calls = object["inlined_into"] = value::array();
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
  add_place(object, access);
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
  object["totals"] = std::move(totals);
  object["estimated_totals"] = std::move(estimated);
  object["accesses"] = std::move(accesses);
  object["removed_instructions"] = std::move(removed);
  return object;
}

value describe(const rules::finding& finding, rules::source_files& sources) {
  value object;
  object["rule"] = finding.broken->name;
  object["severity"] = name_of(finding.said.level);
  object["kernel"] = finding.launch->kernel;
  add_place(object, *finding.access);
  const std::string_view source = sources.line(finding.access->at.file, finding.access->at.line);
  object["source"] = or_null(!source.empty(), source);
  object["what"] = finding.said.what;
  object["why"] = finding.said.why;
  object["fix"] = finding.said.fix;
  return object;
}

// `launches` must include those of the findings.
value describe(const report& shown, const std::vector<const profile::launch*>& launches, rules::source_files& sources) {
  value described = value::array(), findings = value::array();
  std::map<const profile::launch*, std::size_t> places;
  for (const profile::launch* each : launches) {
    places[each] = described.size();
    described.push_back(describe(*each));
  }
  for (const rules::finding& each : shown.findings) {
    value& entry = findings.emplace_back(describe(each, sources));
    entry["launch"] = places.at(each.launch);
    entry["access"] = each.access - each.launch->accesses.data();
  }
  value object;
  object["version"] = version;
  object["program_status"] = shown.program_status;
  object["launches"] = std::move(described);
  object["findings"] = std::move(findings);
  return object;
}

// Source files and paths need not be UTF-8.
std::string dump(const value& object) { return object.dump(-1, ' ', false, value::error_handler_t::replace); }

}  // namespace

std::string json(const report& shown, rules::source_files& sources) {
  std::vector<const profile::launch*> launches;
  for (const profile::launch& each : shown.launches) launches.push_back(&each);
  return dump(describe(shown, launches, sources)) + '\n';
}

std::string html(const report& shown, rules::source_files& sources) {
  // A benchmark's hundreds of equal launches would make the page huge.
  constexpr std::size_t launches_of_a_kernel = 20;
  std::vector<const profile::launch*> launches;
  std::map<std::string_view, std::size_t> seen;
  value files = value::object();
  for (const profile::launch& launch : shown.launches) {
    const bool has_finding = std::ranges::count(shown.findings, &launch, &rules::finding::launch) != 0;
    if (++seen[launch.kernel] > launches_of_a_kernel && !has_finding) continue;
    launches.push_back(&launch);
    for (const profile::access& each : launch.accesses) {
      if (!files.contains(each.at.file)) files[each.at.file] = sources.lines(each.at.file);
    }
  }
  value data = describe(shown, launches, sources);
  data["launches_recorded"] = shown.launches.size();
  data["sources"] = std::move(files);

  constexpr std::string_view page =
#include "page.inc"
      ;
  constexpr std::string_view marker = "REPORT_JSON";
  std::string text(page.substr(0, page.find(marker)));
  // With no `<` in it, no text of the user's can end the script element that holds the data.
  for (const char each : dump(data)) each == '<' ? text += "\\u003c" : text += each;
  return text.append(page.substr(page.find(marker) + marker.size()));
}

}  // namespace warpmem::render
