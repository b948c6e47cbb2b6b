// The environment in which a program, and all that it starts, meets the stand-ins.
#pragma once

#include "support/process.hpp"

namespace warpmem::cli {

// The folder that holds this command's bin, lib and include.
std::filesystem::path own_prefix();

// The path of core or of a door. Throws failure if it is not there.
std::filesystem::path private_file(const std::string& name);

// `libraries` are those that the program names. `folder` is a temporary one. Throws failure.
support::environment stand_in_environment(const std::vector<std::string>& libraries,
                                          const std::filesystem::path& folder);

// `own`, then a colon and the variable's value if it has one.
std::string before_inherited(const std::string& own, const char* variable);

}  // namespace warpmem::cli
