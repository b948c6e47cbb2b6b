// The names from support/ that most files of the command use.
#pragma once

#include "support/process.hpp"

namespace warpmem::cli {

using support::contents_of;
using support::environment;
using support::failure;
using support::find_on_path;
using support::run_process;
using support::temporary_folder;

}  // namespace warpmem::cli
