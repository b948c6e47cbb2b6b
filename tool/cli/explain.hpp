// The commands `explain`, `compare` and `rules`. Each returns the exit status, or throws failure or interrupted.
#pragma once

#include "cli/lone_kernel.hpp"
#include "profile/journal.hpp"

namespace warpmem::cli {

struct explain_options {
  std::string json, html, sarif;  // paths; empty for none
  std::string fail_on;            // "warning", "note" or empty
  bool show_ptx = false, is_verbose = false;
  profile::settings recording;
  lone::launch_options lone;  // used if it has a name
};

struct compare_options {
  std::string before, after;        // paths
  std::optional<double> fail_over;  // percent
};

int explain(const program_options& program, const explain_options& options);

int compare(const compare_options& options);

// Lists the rules if `name` is empty.
int describe_rules(const std::string& name);

}  // namespace warpmem::cli
