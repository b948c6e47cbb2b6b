#include "cli/supervisor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "sass/ptxas.hpp"
#include "support/channel.hpp"
#include "support/descendants.hpp"
#include "support/printable.hpp"

namespace warpmem::cli {
namespace {

void require_processor() {
#if defined(WARPMEM_USE_AVX2)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    throw support::failure(
        "this build needs a processor with AVX2 and FMA. Rebuild warpmem with -DWARPMEM_USE_AVX2=OFF");
  }
#endif
}

class supervisor {
 public:
  supervisor(const std::filesystem::path& folder, const check_request* checks)
      : folder_(folder), checks_(checks), listener_(folder) {}

  support::run_outcome run(const std::vector<std::string>& command, const support::environment& variables) {
    try {
      outcome_.status = support::run_process(command, {.variables = variables,
                                                       .watched = listener_.source(),
                                                       .on_readable = [this] { serve(); },
                                                       .on_start = [this](pid_t started) { program_ = started; }});
    } catch (const support::interrupted& interrupt) {
      outcome_.status = interrupt.status;
      outcome_.interrupt = interrupt.signal;
    }
    if (outcome_.was_cut_short) outcome_.status = 0;
    return outcome_;
  }

 private:
  void serve() {
    const support::incoming_call call(listener_);
    if (const std::optional<support::message> received = call.read()) {
      std::visit([&](const auto& each) { handle(each, call); }, *received);
    }
  }

  void handle(const support::first_accepted_launch&, const support::incoming_call&) {
    outcome_.has_accepted_launch = true;
  }

  void handle(const support::first_launch&, const support::incoming_call&) { outcome_.has_launched = true; }

  void handle(const support::warning& warning, const support::incoming_call&) {
    if (warnings_.insert(warning.text).second) support::print_message(warning.text);
  }

  void handle(const support::refused_launch& launch, const support::incoming_call&) {
    // A program may search for the largest launch that starts.
    constexpr std::size_t most_shown = 10;
    if (outcome_.refusals[launch]++ != 0 || outcome_.refusals.size() > most_shown) return;
    const std::string subject = launch.kernel.empty() ? "a launch" : "a launch of " + launch.kernel;
    support::print_message(fmt::format("{} was refused: {}.", subject, launch.reason));
  }

  void handle(const support::stop& stop, const support::incoming_call&) {
    outcome_.stops.push_back({stop.status, stop.report, stop.process != program_, stop.is_assertion});
    support::print_message(stop.report);
  }

  void handle(const support::bad_read& read, const support::incoming_call&) {
    support::print_message(outcome_.bad_reads.emplace_back(read.report));
  }

  void handle(const support::last_launch&, const support::incoming_call&) {
    outcome_.was_cut_short = true;
    support::signal_descendants(SIGKILL);
  }

  void handle(const support::hazard& found, const support::incoming_call&) {
    if (checks_ != nullptr) checks_->log.add(found, outcome_);
  }

  // In a copy of this process, so that a program's children do not wait for each other's kernels.
  void handle(const support::assembly_request& request, const support::incoming_call& call) {
    if (fork() != 0) return;  // if that fails, the caller gets no answer and does without
    try {
      const std::filesystem::path scratch = folder_ / fmt::format("ptxas-{}", getpid());
      create_directory(scratch);
      support::assembly result =
          sass::assemble(request.ptxas.empty() ? ptxas_ : std::filesystem::path(request.ptxas), request, scratch);
      // A script may have compiled with NVIDIA's wheels, whose PTX a toolkit's older ptxas refuses.
      if (const char* wheels = std::getenv("WARPMEM_WHEEL_TOOLKIT"); wheels != nullptr && !result.error.empty())
        result = sass::assemble(std::filesystem::path(wheels) / "bin/ptxas", request, scratch);
      remove_all(scratch);
      call.answer(result);
    } catch (const std::exception& error) {
      call.answer({error.what(), {}, {}});
    } catch (const support::interrupted&) {  // NOLINT(bugprone-empty-catch): the command has the signal too
    }
    _exit(0);
  }

  std::filesystem::path folder_;
  const check_request* checks_;
  std::filesystem::path ptxas_ = find_ptxas();
  support::listener listener_;
  pid_t program_ = 0;
  support::run_outcome outcome_;
  std::set<std::string> warnings_;
};

}  // namespace

support::run_outcome supervise(const prepared_program& program, const program_options& options,
                               const std::filesystem::path& folder, const check_request* checks) {
  require_processor();
  support::environment variables = program.variables;
  variables[support::variable::emulated] = "1";
  variables[support::variable::architecture] = std::to_string(options.gpu->architecture);
  variables[support::variable::max_instructions] = std::to_string(options.max_instructions);
  variables[support::variable::threads] = std::to_string(options.threads);
  variables[support::variable::folder] = folder;
  variables[support::variable::errors] = support::identity_of(STDERR_FILENO);
  variables[support::variable::check_bytes] = std::to_string(checks != nullptr ? checks->max_bytes : 0);
  variables[support::variable::strict] = checks != nullptr && checks->is_strict ? "1" : "0";

  support::run_outcome outcome = supervisor(folder, checks).run(program.command, variables);
  outcome.is_checked = checks != nullptr;
  outcome.calls_runtime = program.calls_runtime;
  if (outcome.status == 128 + SIGSEGV) {
    support::print_message(
        "the program's host code crashed (segmentation fault). Using a device pointer on the host is one cause");
  }
  return outcome;
}

}  // namespace warpmem::cli
