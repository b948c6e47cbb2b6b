// The tool's own exit statuses, and the error that leads to one.
#pragma once

#include <stdexcept>
#include <string>

namespace warpmem::support {

namespace exit_status {
inline constexpr int findings = 120;
inline constexpr int fault = 121;
inline constexpr int unsupported = 122;
inline constexpr int error = 125;
}  // namespace exit_status

// The command prints "warpmem: " and what(), and exits with the status.
class failure : public std::runtime_error {
 public:
  explicit failure(const std::string& message, int status = exit_status::error)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

}  // namespace warpmem::support
