#include "support/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <sstream>
#include <vector>

#include "support/files.hpp"

namespace warpmem::support {
namespace {

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (std::isdigit(entry.path().filename().string()[0]) == 0) continue;
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string stat = contents_of(entry.path() / "stat");
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent) children.emplace(parent, std::stoi(stat));
  }
  return children;
}

}  // namespace

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void signal_descendants(int signal) {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  std::vector<pid_t> family{getpid()};
  for (std::size_t next = 0; next < family.size(); ++next) {
    const auto [first, last] = children.equal_range(family[next]);
    for (auto each = first; each != last; ++each) {
      kill(each->second, signal);
      family.push_back(each->second);
    }
  }
}

void kill_descendants() {
  // One of them may start another in between. One that is another user's cannot be killed, so the rounds are few.
  constexpr int max_rounds = 100;
  constexpr int pause_microseconds = 20'000;
  for (int round = 0; round < max_rounds; ++round) {
    signal_descendants(SIGKILL);
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    if (ended < 0) return;
    usleep(pause_microseconds);
  }
}

}  // namespace warpmem::support
