#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

namespace warpmem::support {
namespace {

std::atomic<pid_t> running_child{0};
std::atomic<int> received_signal{0};

// Passes an interrupt on to the child and outlives it, so that temporary files are removed.
class signal_relay {
 public:
  signal_relay() {
    received_signal = 0;
    struct sigaction relay{};
    relay.sa_handler = [](int signal) {
      received_signal = signal;
      if (running_child > 0) kill(running_child, signal);
    };
    for (std::size_t i = 0; i < signals.size(); ++i) {
      sigaction(signals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) sigaction(signals[i], &relay, nullptr);
    }
  }
  ~signal_relay() {
    running_child = 0;
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
  }
  signal_relay(const signal_relay&) = delete;
  signal_relay& operator=(const signal_relay&) = delete;

 private:
  static constexpr std::array<int, 3> signals = {SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, 3> previous_{};
};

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
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, pointers_to(command).data(),
                                 pointers_to(merged_environment(options.variables)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw failure("cannot start " + command[0] + ": " + std::strerror(error));
  return child;
}

}  // namespace

int run_process(const std::vector<std::string>& command, const process_options& options) {
  const signal_relay relay;
  const pid_t child = spawn(command, options);
  running_child = child;
  if (received_signal != 0) kill(child, received_signal);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw failure("cannot wait for " + command[0] + ": " + std::strerror(errno));
  }
  if (received_signal != 0 && status != 0) throw interrupted{received_signal};
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::optional<std::filesystem::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path candidate = std::filesystem::path(folder.empty() ? "." : folder) / name;
    std::error_code ignored;
    if (is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

temporary_folder::temporary_folder() {
  const char* parent = std::getenv("TMPDIR");
  std::filesystem::path base = std::filesystem::absolute(parent != nullptr && *parent != 0 ? parent : "/tmp");
  // nvcc puts the paths that it writes to in shell commands, with no escaping.
  if (base.string().find_first_of(" \"'`$\\,\n") != std::string::npos) base = "/tmp";
  std::string name = base / "warpmem-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw failure("cannot make a temporary folder in " + base.string() + ": " + std::strerror(errno));
  }
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpmem::support
