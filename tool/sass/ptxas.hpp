// Runs ptxas on one kernel. Only the command does so: the user's process may handle or ignore SIGCHLD.
#pragma once

#include <filesystem>

#include "support/protocol.hpp"

namespace warpmem::sass {

// `ptxas` is empty if there is none. The files go in `scratch`, a folder that no other call uses.
support::assembly assemble(const std::filesystem::path& ptxas, const support::assembly_request& request,
                           const std::filesystem::path& scratch);

}  // namespace warpmem::sass
