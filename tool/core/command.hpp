// Core's side of its link to the warpmem command, which prints for it and runs ptxas for it.
#pragma once

#include <filesystem>

#include "support/gpu.hpp"
#include "support/protocol.hpp"

namespace warpmem::core {

// What the command has put in the environment.
struct command_settings {
  std::filesystem::path folder;
  std::string errors;
  const support::gpu* gpu = &support::default_gpu;
  std::uint64_t max_instructions = 0;
  unsigned threads = 0;
  std::uint64_t check_bytes = 0;  // 0 unless the command is `check`
  bool is_strict = false;
};
const command_settings& command();

void tell_command(const support::message& news);
support::assembly ask_command(const support::assembly_request& request);

// Has the command print why this process ends, or prints it if the command is gone.
void report_stop(int status, const std::string& report, bool is_assertion);

}  // namespace warpmem::core
