#include "cli/explain.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "cli/outputs.hpp"
#include "cli/supervisor.hpp"
#include "render/comparison.hpp"

namespace warpmem::cli {
namespace {

using support::failure;

bool wants_colour() {
  const char *refusal = std::getenv("NO_COLOR"), *terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (refusal == nullptr || *refusal == 0) &&
         (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}

bool may_have_main(const std::vector<std::string>& inputs) {
  rules::source_files sources;
  const auto names_main = [](const std::string& line) { return line.find("main") != std::string::npos; };
  return std::ranges::any_of(inputs, [&](const std::string& input) {
    return !is_source_file(input) || sources.lines(input).empty() ||
           std::ranges::any_of(sources.lines(input), names_main);
  });
}

prepared_program prepare(const program_options& program, const explain_options& options,
                         const std::filesystem::path& folder) {
  if (!options.lone.name.empty()) return prepare_lone_kernel(program, options.lone, folder);
  try {
    return prepare_program(program, folder);
  } catch (const failure& error) {
    if (may_have_main(program.inputs)) throw;
    throw failure(std::string(error.what()) + ". If it has no main(), name a kernel to launch with --kernel NAME",
                  error.status());
  }
}

}  // namespace

int explain(const program_options& program, const explain_options& options) {
  using explain_outputs = outputs<const render::report&, rules::source_files&>;
  const explain_outputs reports(program, options.lone.arguments,
                                {{{"--json", options.json, render::json},
                                  {"--html", options.html, render::html},
                                  {"--sarif", options.sarif, render::sarif}}});
  std::optional<workspace> scratch(std::in_place);
  const std::filesystem::path& folder = scratch->folder.path();
  const prepared_program prepared = prepare(program, options, folder);
  reports.check_unread();
  profile::journal journal(folder, options.recording);
  const support::run_outcome outcome = supervise(prepared, program, folder);
  // A wrong --kernel command line has had its explanation, and leaves nothing to report.
  if (!options.lone.name.empty() && outcome.status == support::exit_status::error) return outcome.status;

  rules::source_files sources;
  const render::report report(journal, outcome, sources);
  std::vector<std::string> problems;
  reports.write(explain_outputs::files, report, sources, problems);
  // What follows may wait for a reader, so Ctrl-C must work again.
  scratch.reset();
  const render::terminal_style style{wants_colour(), options.show_ptx, options.is_verbose || options.show_ptx,
                                     options.is_verbose || options.fail_on == "note"};
  std::fputs(render::terminal(report, sources, style).c_str(), stderr);
  reports.write(explain_outputs::streams, report, sources, problems);
  for (const std::string& each : problems) support::print_message(each);
  close_run(outcome);

  if (!problems.empty()) return support::exit_status::error;
  if (!outcome.bad_reads.empty()) return support::exit_status::fault;
  if (outcome.status != 0) return outcome.status;
  // A misspelt filter must not pass a check in CI.
  if (report.launches == 0 && !options.recording.only.empty())
    throw failure("no launched kernel's name contains the text of --only");
  const bool fails =
      !report.findings.empty() && (options.fail_on == "note" || options.fail_on == name_of(report.findings[0].level));
  return fails ? support::exit_status::findings : 0;
}

int compare(const compare_options& options) {
  const render::comparison result = render::compare(options.before, options.after, options.fail_over);
  fmt::print("{}", result.text);
  return result.is_over_limit ? support::exit_status::findings : 0;
}

int describe_rules(const std::string& name) {
  const rules::rule* found = rules::find(name);
  if (found == nullptr && !name.empty()) {
    throw failure(
        fmt::format("there is no rule '{}'. The rules are:\n{}", support::printable(name), render::rule_list()));
  }
  fmt::print("{}", found != nullptr ? render::rule_page(*found) : render::rule_list());
  return 0;
}

}  // namespace warpmem::cli
