// Runs a prepared program, and serves core in each of its processes: prints their faults, and runs ptxas for them.
#pragma once

#include "cli/program.hpp"
#include "support/outcome.hpp"

namespace warpmem::cli {

// `folder` is a temporary one that those processes may use. Throws failure.
support::run_outcome supervise(const prepared_program& program, const program_options& options,
                               const std::filesystem::path& folder);

}  // namespace warpmem::cli
