#include "cli/explain.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "profile/journal.hpp"
#include "render/report.hpp"

namespace warpmem::cli {
namespace {

namespace fs = std::filesystem;

// The one beside nvcc comes first, since an older one may not read its PTX.
std::string find_ptxas() {
  try {
    std::error_code ignored;
    const fs::path beside = fs::canonical(find_nvcc(), ignored).parent_path() / "ptxas";
    if (access(beside.c_str(), X_OK) == 0) return beside;
  } catch (const failure&) {  // NOLINT(bugprone-empty-catch): a built program needs no nvcc
  }
  const std::optional<fs::path> found = find_on_path("ptxas");
  return found ? fs::absolute(*found) : fs::path();
}

[[noreturn]] void cannot_write(const fs::path& path, const std::string& reason) {
  throw failure(fmt::format("cannot write {}: {}", render::printable(path.string()), reason));
}

// A device or a pipe cannot be replaced, and neither can the file that a descriptor such as /dev/stdout stands for.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = path.lexically_normal().parent_path();
  return is_other(path, ignored) || folder == "/dev" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

// Refuses before a long run what would fail after it.
void check_output(const fs::path& path, const program_options& program) {
  if (path.empty()) return;
  std::error_code ignored;
  if (is_directory(path, ignored)) cannot_write(path, "it is a folder");
  const auto is_same = [&](const std::string& input) { return equivalent(path, input, ignored); };
  if (std::ranges::any_of(program.inputs, is_same) || is_source_file(path))
    cannot_write(path, "it is an input or a source file");
  const fs::path needed = is_stream(path) ? path : weakly_canonical(absolute(path), ignored).parent_path();
  if (access(needed.c_str(), W_OK) != 0) cannot_write(path, std::strerror(errno));
}

// A reader sees the old file or the whole new one.
void write_report(const fs::path& path, const std::string& text) {
  std::error_code ignored;
  const bool appends = is_stream(path);
  const fs::path target = appends ? path : weakly_canonical(absolute(path), ignored);
  const fs::path draft = appends ? path : target.parent_path() / fmt::format(".warpmem-{}.part", getpid());
  std::FILE* file = std::fopen(draft.c_str(), appends ? "a" : "wx");
  if (file == nullptr) cannot_write(path, std::strerror(errno));
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && is_written && (appends || std::rename(draft.c_str(), target.c_str()) == 0)) return;
  const std::string reason = std::strerror(errno);
  if (!appends) remove(draft, ignored);
  cannot_write(path, reason);
}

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

fs::path prepare(const program_options& options, const temporary_folder& folder) {
  try {
    return prepare_program(options, folder);
  } catch (const failure& error) {
    if (may_have_main(options.inputs)) throw;
    throw failure(std::string(error.what()) + ". If it has no main(), name a kernel to launch with --kernel NAME",
                  error.status());
  }
}

int run_whole_program(const program_options& options, const profile::settings& recording,
                      std::vector<profile::launch>& launches) {
  const temporary_folder folder;
  const fs::path journal = folder.path() / "launches";
  const int status = run_program(prepare(options, folder), options, {profile::journal_variable(recording, journal)});
  launches = profile::read_journal(journal);
  return status;
}

}  // namespace

int explain(const program_options& program, explain_options options) {
  check_output(options.json, program);
  check_output(options.html, program);
  if (!options.json.empty() && options.json == options.html) throw failure("--json and --html name the same file");
  options.recording.ptxas = find_ptxas();
  std::vector<profile::launch> launches;
  const int status = options.lone.name.empty() ? run_whole_program(program, options.recording, launches)
                                               : run_lone_kernel(program, options.lone, options.recording, launches);

  rules::source_files sources;
  const std::vector<rules::finding> findings = rules::check(launches, sources);
  const render::report report{launches, findings, status};
  fmt::print(stderr, "{}", render::terminal(report, sources, {wants_colour(), options.show_ptx}));
  if (!options.json.empty()) write_report(options.json, render::json(report, sources));
  if (!options.html.empty()) write_report(options.html, render::html(report, sources));

  if (status != 0) return status;
  // A misspelt filter must not pass a check in CI.
  if (launches.empty() && !options.recording.only.empty())
    throw failure("no launched kernel's name contains the text of --only");
  const bool fails =
      !findings.empty() && (options.fail_on == "note" || options.fail_on == name_of(findings[0].said.level));
  return fails ? support::exit_status::findings : 0;
}

int describe_rules(const std::string& name) {
  const rules::rule* found = rules::find(name);
  if (found == nullptr && !name.empty()) {
    throw failure(
        fmt::format("there is no rule '{}'. The rules are:\n{}", render::printable(name), render::rule_list()));
  }
  fmt::print("{}", found != nullptr ? render::rule_page(*found) : render::rule_list());
  return 0;
}

}  // namespace warpmem::cli
