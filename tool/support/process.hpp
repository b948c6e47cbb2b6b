// Child processes, started without a shell, and temporary folders.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/protocol.hpp"

namespace warpmem::support {

// main() prints "warpmem: " and what(), and exits with the status.
class failure : public std::runtime_error {
 public:
  explicit failure(const std::string& message, int status = support::exit_status::error)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

// Thrown when Ctrl-C or SIGTERM ended a child, so that temporary files go before main() dies of the same signal.
struct interrupted {
  int signal = 0;
};

using environment = std::map<std::string, std::string>;

struct process_options {
  environment variables;         // added to this process's own
  std::filesystem::path output;  // a file for standard output; empty to inherit
  std::filesystem::path errors;  // a file for standard error, which may be the same; empty to inherit
};

// Runs a command to its end. Returns its exit status, or 128 plus the signal that killed it.
int run_process(const std::vector<std::string>& command, const process_options& options = {});

std::optional<std::filesystem::path> find_on_path(const std::string& name);

// Empty if the file cannot be read.
std::string contents_of(const std::filesystem::path& path);

class temporary_folder {
 public:
  temporary_folder();
  ~temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpmem::support
