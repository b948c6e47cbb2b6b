#include "render/sarif.hpp"

#include <cctype>

#include "render/report.hpp"

namespace warpmem::render {
namespace {

constexpr const char* fault_rule = "fault";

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

}  // namespace

value sarif_rule(std::string_view name, std::string_view title) {
  value rule;
  rule["id"] = name;
  rule["shortDescription"]["text"] = title;
  return rule;
}

value sarif_location(const std::string& file, std::uint32_t line, const std::string& kernel, const std::string& text) {
  value object;
  if (line != 0) {
    object["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file);
    object["physicalLocation"]["region"]["startLine"] = line;
  }
  if (!kernel.empty()) object["logicalLocations"][0]["fullyQualifiedName"] = kernel;
  object["message"] = sarif_message(text);
  return object;
}

value sarif_result(std::string_view rule, const char* level, const std::string& text) {
  value object;
  object["ruleId"] = rule;
  object["level"] = level;
  object["message"] = sarif_message(text);
  return object;
}

std::string sarif_log(value rules, value results, const support::run_outcome& outcome) {
  rules.push_back(sarif_rule(fault_rule, "a kernel faulted"));
  for (const auto& each : outcome.stops) {
    if (each.fails_check()) results.push_back(sarif_result(fault_rule, "error", each.report));
  }
  for (const std::string& each : outcome.bad_reads) results.push_back(sarif_result(fault_rule, "error", each));
  return fmt::format(R"({},"rules":{}}}}},"results":{}}}],"$schema":"https://json.schemastore.org/sarif-2.1.0.json"}})"
                     "\n",
                     sarif_start, dump(rules), dump(results));
}

void sarif(const report& shown, rules::source_files& /*sources*/, const text_sink& write) {
  value listed = value::array(), results = value::array();
  for (const rules::rule* each : rules::all()) listed.push_back(sarif_rule(each->name, each->summary));
  for (const rules::finding& each : shown.findings) {
    const std::string& kernel = each.launch->kernel;
    value& result =
        results.emplace_back(sarif_result(each.broken->name, name_of(each.level),
                                          fmt::format("In {}: {}. {} Fix: {} Gain: {}.", shown.short_names.at(kernel),
                                                      each.said.what, each.said.why, each.said.fix, gain_text(each))));
    result["locations"].push_back(sarif_location(each.at.file, each.at.line, kernel, each.said.what));
    for (const profile::location& at : each.also_at)
      result["relatedLocations"].push_back(sarif_location(at.file, at.line, kernel, "the same cause"));
  }
  write(sarif_log(std::move(listed), std::move(results), shown.outcome));
}

}  // namespace warpmem::render
