// `warpmem explain FILE.cu --kernel NAME`: one launch of a kernel that has no main().
#pragma once

#include "cli/program.hpp"
#include "lone/request.hpp"

namespace warpmem::cli {

// Compiles the kernel into `folder`, and gives the command that launches it. Throws failure.
prepared_program prepare_lone_kernel(const program_options& program, const lone::launch_options& options,
                                     const std::filesystem::path& folder);

}  // namespace warpmem::cli
