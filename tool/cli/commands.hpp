// The commands `run`, `check`, `explain` and `rules`. Each returns the exit status, or throws failure or interrupted.
#pragma once

#include "cli/lone_kernel.hpp"
#include "profile/journal.hpp"

namespace warpmem::cli {

struct explain_options {
  std::string json, html;  // paths; empty for none
  std::string fail_on;     // "warning", "note" or empty
  bool show_ptx = false;
  profile::settings recording;
  lone::launch_options lone;  // used if it has a name
};

struct check_options {
  std::string json, sarif;  // paths; empty for none
  std::vector<std::string> suppressions;
  bool is_strict = false;
  std::uint64_t max_mebibytes = 0;  // 0 for half of the host's memory
};

int run(const program_options& program);
int check(program_options program, const check_options& options);
int explain(const program_options& program, const explain_options& options);

// Lists the rules if `name` is empty.
int describe_rules(const std::string& name);

}  // namespace warpmem::cli
