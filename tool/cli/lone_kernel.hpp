// `warpmem explain FILE.cu --kernel NAME`: one launch of a kernel that has no main().
#pragma once

#include "cli/program.hpp"
#include "profile/recorder.hpp"

namespace warpmem::cli {

struct lone_kernel_options {
  std::string name;
  std::string grid, block;  // "X[,Y[,Z]]"
  std::optional<std::uint32_t> shared_bytes;
  std::vector<std::string> arguments;
};

// Returns 0, or the exit status for a kernel that faulted or needs something unsupported. Throws failure.
int run_lone_kernel(const program_options& program, const lone_kernel_options& options,
                    const profile::settings& recording, std::vector<profile::launch>& launches);

}  // namespace warpmem::cli
