// Takes the hazards of all a run's processes, and prints each pair of lines once.
#pragma once

#include <set>

#include "cli/host_lines.hpp"
#include "cli/suppressions.hpp"
#include "support/outcome.hpp"

namespace warpmem::cli {

class hazard_log {
 public:
  explicit hazard_log(suppressions accepted) : accepted_(std::move(accepted)) {}

  void add(support::hazard found, support::run_outcome& outcome);

 private:
  suppressions accepted_;
  rules::source_files sources_;
  host_lines host_lines_;
  std::set<std::pair<support::hazard_kind, std::set<std::string>>> shown_, silenced_;
};

}  // namespace warpmem::cli
