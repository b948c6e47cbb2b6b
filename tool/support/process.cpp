#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>

#include "support/descendants.hpp"

namespace warpmem::support {
namespace {

constexpr std::array interrupts = {SIGINT, SIGTERM, SIGHUP};

// How long a child may go on after SIGTERM or SIGHUP. Ctrl-C has no limit, since a program may take it as input.
constexpr std::chrono::seconds time_to_end{5};

// The end of a child, and the interrupts but for those that are ignored, as under nohup.
sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int each : interrupts) {
    struct sigaction action{};
    sigaction(each, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, each);
  }
  return signals;
}

sigset_t child_mask() {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, nullptr, &mask);
  sigdelset(&mask, SIGCHLD);
  for (const int each : interrupts) sigdelset(&mask, each);
  return mask;
}

std::vector<std::string> merged_environment(const environment& added) {
  std::vector<std::string> result;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "=")))) result.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) result.push_back(std::string(name).append("=").append(value));
  return result;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> result;
  result.reserve(strings.size() + 1);
  for (const std::string& each : strings) result.push_back(const_cast<char*>(each.c_str()));
  result.push_back(nullptr);
  return result;
}

pid_t spawn(const std::vector<std::string>& command, const process_options& options) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC;
  if (!options.output.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options.output.c_str(), flags, 0666);
  }
  if (!options.errors.empty() && options.errors == options.output) {
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  } else if (!options.errors.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, options.errors.c_str(), flags, 0666);
  }
  const sigset_t unblocked = child_mask();
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &unblocked);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, &attributes, pointers_to(command).data(),
                                 pointers_to(merged_environment(options.variables)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw failure("cannot start " + command[0] + ": " + std::strerror(error));
  return child;
}

// Reaps every child that has ended, adopted ones too. Gives the status of `child` if it is among them.
std::optional<int> reap(pid_t child) {
  std::optional<int> result;
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == child) result = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return result;
}

class interrupt_relay {
 public:
  // Readable when a signal has come.
  [[nodiscard]] int source() const { return signals_.get(); }
  [[nodiscard]] int received() const { return received_; }

  // For poll().
  [[nodiscard]] int timeout_milliseconds() const { return deadline_ ? 100 : -1; }

  void pass_on() {
    for (signalfd_siginfo info{}; read(source(), &info, sizeof info) > 0;) {
      if (info.ssi_signo == SIGCHLD) continue;
      received_ = static_cast<int>(info.ssi_signo);
      // The terminal has sent its Ctrl-C to all of them already.
      if (received_ != SIGINT || info.ssi_code != SI_KERNEL) signal_descendants(received_);
      if (received_ != SIGINT && !deadline_) deadline_ = std::chrono::steady_clock::now() + time_to_end;
    }
    if (deadline_ && std::chrono::steady_clock::now() > *deadline_) signal_descendants(SIGKILL);
  }

 private:
  deferred_interrupts deferred_;
  sigset_t awaited_ = awaited_signals();
  descriptor signals_{signalfd(-1, &awaited_, SFD_NONBLOCK | SFD_CLOEXEC)};
  int received_ = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace

deferred_interrupts::deferred_interrupts() {
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_BLOCK, &signals, &previous_);
}

deferred_interrupts::~deferred_interrupts() { sigprocmask(SIG_SETMASK, &previous_, nullptr); }

int run_process(const std::vector<std::string>& command, const process_options& options) {
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, a child would leave no status
  adopt_orphans();
  interrupt_relay relay;
  const pid_t child = spawn(command, options);
  if (options.on_start) options.on_start(child);
  std::optional<int> status;
  while (!status) {
    std::array<pollfd, 2> sources = {{{relay.source(), POLLIN, 0}, {options.watched, POLLIN, 0}}};
    poll(sources.data(), sources.size(), relay.timeout_milliseconds());
    if (sources[1].revents != 0) options.on_readable();
    relay.pass_on();
    status = reap(child);
  }
  relay.pass_on();
  if (relay.received() == 0) return *status;
  kill_descendants();
  if (*status != 0) throw interrupted{relay.received(), *status};
  return 0;
}

std::string output_of(const std::vector<std::string>& command) {
  try {
    const temporary_folder folder;
    const pid_t child = spawn(command, {.output = folder.path() / "output", .errors = "/dev/null"});
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    return contents_of(folder.path() / "output");
  } catch (const failure&) {
    return "";
  }
}

}  // namespace warpmem::support
