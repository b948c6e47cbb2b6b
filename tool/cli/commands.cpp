#include "cli/commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "cli/report_file.hpp"
#include "cli/supervisor.hpp"
#include "render/hazards.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

using support::failure;

// An interrupt waits until the folder is gone.
struct workspace {
  support::deferred_interrupts interrupts;
  support::temporary_folder folder;
};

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

// The reports that the user asked for beside the terminal's. `Parts` are what their formats take.
template <class... Parts>
class outputs {
 public:
  enum kind : bool { files, streams };
  struct request {
    const char* flag;
    std::string path;  // empty for none
    void (*format)(Parts..., const render::text_sink&);
  };

  // `inputs` may name files that are read, apart from the program's own.
  outputs(const program_options& program, std::vector<std::string> inputs, const std::array<request, 2>& requests) {
    inputs.insert(inputs.end(), program.inputs.begin(), program.inputs.end());
    inputs.insert(inputs.end(), program.arguments.begin(), program.arguments.end());
    for (const request& each : requests) {
      if (!each.path.empty()) outputs_.emplace_back(each, inputs);
    }
    if (outputs_.size() == 2 && outputs_[0].file.is_same_as(outputs_[1].file))
      throw failure(fmt::format("{} and {} name the same file", requests[0].flag, requests[1].flag));
  }

  void check_unread() const {
    for (const output& each : outputs_) each.file.check_unread();
  }

  // One that fails adds to `problems`, and does not lose the others.
  void write(kind wanted, Parts... parts, std::vector<std::string>& problems) const {
    for (const output& each : outputs_) {
      if (each.file.is_stream() != (wanted == streams)) continue;
      try {
        each.file.write([&](const render::text_sink& sink) { each.format(parts..., sink); });
      } catch (const failure& problem) {
        problems.emplace_back(problem.what());
      }
    }
  }

 private:
  struct output {
    output(const request& asked, const std::vector<std::string>& inputs)
        : file(asked.path, inputs), format(asked.format) {}
    report_file file;
    decltype(request::format) format;
  };
  std::deque<output> outputs_;
};

std::uint64_t half_of_host_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
}

void close_run(const support::run_outcome& outcome) {
  for (const std::string& remark : render::closing_remarks(outcome)) support::print_message(remark);
  if (outcome.interrupt != 0) throw support::interrupted{outcome.interrupt, outcome.status};
}

}  // namespace

int run(const program_options& program) {
  const workspace scratch;
  const std::filesystem::path& folder = scratch.folder.path();
  const support::run_outcome outcome = supervise(prepare_program(program, folder), program, folder);
  close_run(outcome);
  return outcome.status;
}

int check(program_options program, const check_options& options) {
  using check_outputs = outputs<const support::run_outcome&>;
  hazard_log log{suppressions(options.suppressions)};
  const check_outputs reports(
      program, options.suppressions,
      {{{"--json", options.json, render::hazards_json}, {"--sarif", options.sarif, render::hazards_sarif}}});
  // For the lines of the host's accesses and calls.
  if (is_source_file(program.inputs.at(0))) program.nvcc_flags.insert(program.nvcc_flags.begin(), "-Xcompiler=-g1");
  std::optional<workspace> scratch(std::in_place);
  const prepared_program prepared = prepare_program(program, scratch->folder.path());
  reports.check_unread();
  const check_request request{log, options.max_mebibytes != 0 ? options.max_mebibytes << 20 : half_of_host_memory(),
                              options.is_strict};
  const support::run_outcome outcome = supervise(prepared, program, scratch->folder.path(), &request);

  std::vector<std::string> problems;
  reports.write(check_outputs::files, outcome, problems);
  // What follows may wait for a reader, so Ctrl-C must work again.
  scratch.reset();
  reports.write(check_outputs::streams, outcome, problems);
  for (const std::string& each : problems) support::print_message(each);
  close_run(outcome);
  if (!problems.empty()) return support::exit_status::error;
  return has_failed_check(outcome) ? support::exit_status::fault : outcome.status;
}

int explain(const program_options& program, const explain_options& options) {
  using explain_outputs = outputs<const render::report&, rules::source_files&>;
  const explain_outputs reports(program, options.lone.arguments,
                                {{{"--json", options.json, render::json}, {"--html", options.html, render::html}}});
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
  std::fputs(render::terminal(report, sources, {wants_colour(), options.show_ptx}).c_str(), stderr);
  reports.write(explain_outputs::streams, report, sources, problems);
  for (const std::string& each : problems) support::print_message(each);
  close_run(outcome);

  if (!problems.empty()) return support::exit_status::error;
  if (outcome.status != 0) return outcome.status;
  // A misspelt filter must not pass a check in CI.
  if (report.launches == 0 && !options.recording.only.empty())
    throw failure("no launched kernel's name contains the text of --only");
  const bool fails = !report.findings.empty() &&
                     (options.fail_on == "note" || options.fail_on == name_of(report.findings[0].said.level));
  return fails ? support::exit_status::findings : 0;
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
