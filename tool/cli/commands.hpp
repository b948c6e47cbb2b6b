// The commands `run` and `check`. Each returns the exit status, or throws failure or interrupted.
#pragma once

#include "cli/program.hpp"

namespace warpmem::cli {

struct check_options {
  std::string json, sarif;  // paths; empty for none
  std::vector<std::string> suppressions;
  bool is_strict = false;
  std::uint64_t max_mebibytes = 0;  // 0 for half of the host's memory
};

int run(const program_options& program);
int check(program_options program, const check_options& options);

}  // namespace warpmem::cli
