// The files of `check --json` and `check --sarif`. docs/check.md describes them.
#include <cctype>

#include "render/hazards.hpp"
#include "render/json_parts.hpp"

namespace warpmem::render {
namespace {

using support::hazard, support::hazard_place, support::source_position;

constexpr const char* fault_rule = "fault";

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

// Relative to the working folder if it is inside, which is what code scanning services match against a repository.
std::string uri_of(const std::string& file) {
  const std::filesystem::path whole = std::filesystem::absolute(file).lexically_normal();
  const std::filesystem::path relative = whole.lexically_relative(std::filesystem::current_path());
  const bool is_inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const char each : (is_inside ? relative : whole).string()) {
    const auto code = static_cast<unsigned char>(each);
    const bool is_plain = std::isalnum(code) != 0 || std::string_view("/-._~").find(each) != std::string_view::npos;
    uri += is_plain ? std::string(1, each) : fmt::format("%{:02X}", code);
  }
  return uri;
}

// In SARIF's messages, brackets make a link.
value sarif_message(const std::string& text) {
  std::string escaped;
  for (const char each : text)
    escaped += each == '[' || each == ']' || each == '\\' ? std::string{'\\', each} : std::string{each};
  value object;
  object["text"] = escaped;
  return object;
}

value sarif_location(const hazard_place& place) {
  value object;
  if (place.at.line != 0) {
    object["physicalLocation"]["artifactLocation"]["uri"] = uri_of(place.at.file);
    object["physicalLocation"]["region"]["startLine"] = place.at.line;
  }
  if (!place.kernel.empty()) object["logicalLocations"][0]["fullyQualifiedName"] = place.kernel;
  object["message"] = sarif_message(place_heading(place));
  return object;
}

value sarif_result(const char* rule, const std::string& text) {
  value object;
  object["ruleId"] = rule;
  object["level"] = "error";
  object["message"] = sarif_message(text);
  return object;
}

value sarif_result(const hazard& found) {
  const std::string memory = found.memory.empty() ? "" : " at " + found.memory;
  value object = sarif_result(name_of(found.kind).name, fmt::format("{}{}: {}. Fix: {}.", name_of(found.kind).title,
                                                                    memory, found.why, found.fix));
  // The read is what is wrong with an unwritten value, and otherwise the later access.
  const std::size_t main = found.kind == support::hazard_kind::uninitialised ? 0 : found.places.size() - 1;
  for (std::size_t i = 0; i < found.places.size(); ++i) {
    object[i == main ? "locations" : "relatedLocations"].push_back(sarif_location(found.places[i]));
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
  const auto add_rule = [&](const support::hazard_name& each) {
    value& rule = rules.emplace_back();
    rule["id"] = each.name;
    rule["shortDescription"]["text"] = each.title;
  };
  std::ranges::for_each(support::hazard_names, add_rule);
  add_rule({fault_rule, "a kernel faulted"});
  for (const hazard& each : outcome.hazards) results.push_back(sarif_result(each));
  for (const auto& each : outcome.stops) {
    if (each.fails_check()) results.push_back(sarif_result(fault_rule, each.report));
  }
  write(fmt::format(R"({},"rules":{}}}}},"results":{}}}],"$schema":"https://json.schemastore.org/sarif-2.1.0.json"}})"
                    "\n",
                    sarif_start, dump(rules), dump(results)));
}

}  // namespace warpmem::render
