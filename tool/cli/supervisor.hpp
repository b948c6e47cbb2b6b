// Runs a prepared program, and serves core in each of its processes: prints their faults, and runs ptxas for them.
#pragma once

#include "cli/hazard_log.hpp"
#include "cli/program.hpp"
#include "support/outcome.hpp"

namespace warpmem::cli {

struct check_request {
  hazard_log& log;
  std::uint64_t max_bytes = 0;
  bool is_strict = false;
};

// `folder` is a temporary one that those processes may use. Throws failure.
support::run_outcome supervise(const prepared_program& program, const program_options& options,
                               const std::filesystem::path& folder, const check_request* checks = nullptr);

}  // namespace warpmem::cli
