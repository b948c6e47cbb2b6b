#include "core/command.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/device.hpp"
#include "support/channel.hpp"
#include "support/printable.hpp"

namespace warpmem::core {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::uint64_t number(const char* name) { return std::strtoull(variable(name).c_str(), nullptr, 10); }

// Before the program can change its environment.
[[gnu::constructor]] void read_settings() {
  auto& settings = global<command_settings>();
  settings.folder = variable(support::variable::folder);
  settings.errors = variable(support::variable::errors);
  if (const support::gpu* chosen = support::find_gpu(number(support::variable::architecture))) settings.gpu = chosen;
  settings.max_instructions = number(support::variable::max_instructions);
  settings.threads = number(support::variable::threads);
  settings.check_bytes = number(support::variable::check_bytes);
  settings.is_strict = number(support::variable::strict) != 0;
}

}  // namespace

const command_settings& command() { return global<command_settings>(); }

void tell_command(const support::message& news) { support::tell(command().folder, news); }

support::assembly ask_command(const support::assembly_request& request) {
  return support::ask(command().folder, request).value_or(support::assembly{"ptxas could not be run", {}, {}});
}

void report_stop(int status, const std::string& report, bool is_assertion) {
  try {
    const bool told = support::tell(command().folder, support::stop{getpid(), status, report, is_assertion});
    // A death test reads this process's own output, where a GPU would have put an assertion's text, file and function.
    if (!told || support::identity_of(STDERR_FILENO) != command().errors) support::print_message(report);
  } catch (const std::bad_alloc&) {
    std::fputs("warpmem: the host is out of memory\n", stderr);
  }
  std::fflush(stderr);
}

}  // namespace warpmem::core
