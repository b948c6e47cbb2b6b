// Child processes, started without a shell, and the signals that ask the command to stop.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <vector>

#include "support/failure.hpp"
#include "support/files.hpp"

namespace warpmem::support {

// While one lives, Ctrl-C, SIGTERM and SIGHUP stay pending, so that the command can tidy up. run_process still sees
// them.
class deferred_interrupts {
 public:
  deferred_interrupts();
  ~deferred_interrupts();
  deferred_interrupts(const deferred_interrupts&) = delete;
  deferred_interrupts& operator=(const deferred_interrupts&) = delete;

 private:
  sigset_t previous_{};
};

// Thrown when such a signal ended a child. The command unwinds, and then dies of the same signal.
struct interrupted {
  int signal = 0;
  int status = 0;  // the child's
};

using environment = std::map<std::string, std::string>;

struct process_options {
  environment variables{};         // added to this process's own
  std::filesystem::path output{};  // a file for standard output; empty to inherit
  std::filesystem::path errors{};  // a file for standard error, which may be the same; empty to inherit
  int watched = -1;                // a descriptor to serve while the child runs
  std::function<void()> on_readable{};
  std::function<void(pid_t)> on_start{};
};

// Runs a command to its end. Returns its exit status, or 128 plus the signal that killed it. An interrupt reaches all
// of this process's descendants, and none of them outlives it. For a process with one thread and no other children
// to wait for. Throws failure or interrupted.
int run_process(const std::vector<std::string>& command, const process_options& options = {});

// What a short command prints, or nothing if it cannot be started. It may be called while run_process serves a child.
std::string output_of(const std::vector<std::string>& command);

}  // namespace warpmem::support
