// The files of `check --json` and `check --sarif`. docs/check.md describes them.
#include "render/hazards.hpp"
#include "render/sarif.hpp"

namespace warpmem::render {
namespace {

using support::hazard, support::hazard_place, support::source_position;

value text_or_null(const std::string& text) { return or_null(!text.empty(), text); }

value describe_line(const source_position& at) {
  value object;
  object["file"] = or_null(at.line != 0, at.file);
  object["line"] = or_null(at.line != 0, at.line);
  return object;
}

value describe_place(const hazard_place& place) {
  value object = describe_line(place.at);
  object["action"] = place.action;
  object["kernel"] = text_or_null(place.kernel);
  object["thread"] = place.thread ? value(*place.thread) : value();
  object["block"] = place.block ? value(*place.block) : value();
  object["stream"] = text_or_null(place.stream);
  object["ptx"] = text_or_null(place.instruction);
  object["ptx_line"] = or_null(place.ptx_line != 0, place.ptx_line);
  value& calls = object["called_from"] = value::array();
  for (const source_position& each : place.callers) calls.push_back(describe_line(each));
  object["inside"] = or_null(place.inside.line != 0, describe_line(place.inside));
  object["launched_at"] = or_null(place.launched_at.line != 0, describe_line(place.launched_at));
  return object;
}

value describe_hazard(const hazard& found) {
  value object;
  object["kind"] = name_of(found.kind).name;
  object["kernel"] = value();
  for (const hazard_place& each : found.places) {
    if (!each.kernel.empty()) object["kernel"] = each.kernel;
    object["places"].push_back(describe_place(each));
  }
  object["memory"] = text_or_null(found.memory);
  object["why"] = found.why;
  object["fix"] = found.fix;
  return object;
}

value result_of(const hazard& found) {
  const std::string memory = found.memory.empty() ? "" : " at " + found.memory;
  value object =
      sarif_result(name_of(found.kind).name, "error",
                   fmt::format("{}{}: {}. Fix: {}.", name_of(found.kind).title, memory, found.why, found.fix));
  // The read is what is wrong with an unwritten value, and otherwise the later access.
  const std::size_t main = found.kind == support::hazard_kind::uninitialised ? 0 : found.places.size() - 1;
  for (std::size_t i = 0; i < found.places.size(); ++i) {
    const hazard_place& place = found.places[i];
    object[i == main ? "locations" : "relatedLocations"].push_back(
        sarif_location(place.at.file, place.at.line, place.kernel, place_heading(place)));
  }
  object["properties"] = describe_hazard(found);
  return object;
}

}  // namespace

void hazards_json(const support::run_outcome& outcome, const text_sink& write) {
  value hazards = value::array();
  for (const hazard& each : outcome.hazards) hazards.push_back(describe_hazard(each));
  write(fmt::format(R"({}{},"launches":[],"findings":[],"hazards":{},"silenced_hazards":{},{}}})"
                    "\n",
                    json_start, outcome.status, dump(hazards), outcome.silenced_hazards, outcome_members(outcome)));
}

void hazards_sarif(const support::run_outcome& outcome, const text_sink& write) {
  value rules = value::array(), results = value::array();
  for (const support::hazard_name& each : support::hazard_names) rules.push_back(sarif_rule(each.name, each.title));
  for (const hazard& each : outcome.hazards) results.push_back(result_of(each));
  write(sarif_log(std::move(rules), std::move(results), outcome));
}

}  // namespace warpmem::render
