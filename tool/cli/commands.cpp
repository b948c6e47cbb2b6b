#include "cli/commands.hpp"

#include <unistd.h>

#include "cli/outputs.hpp"
#include "cli/supervisor.hpp"
#include "render/hazards.hpp"

namespace warpmem::cli {
namespace {

std::uint64_t half_of_host_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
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
  if (needs_compiling(program)) program.nvcc_flags.insert(program.nvcc_flags.begin(), "-Xcompiler=-g1");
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

}  // namespace warpmem::cli
