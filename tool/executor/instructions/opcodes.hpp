// The one table of what the executor runs. An instruction with a modifier that no row lists is unsupported.
#pragma once

#include "executor/lowering/builder.hpp"

namespace warpmem::executor {

extern const instruction_set supported_instructions;

// The table as a Markdown page.
std::string describe_opcodes();

}  // namespace warpmem::executor
