// The one table of what the executor runs. An instruction with a modifier that no row lists is unsupported.
#pragma once

#include "ptx/syntax.hpp"

namespace warpmem::executor {

class builder;

struct opcode {
  std::string_view name;  // with the modifiers that must come first: "cp.async.bulk"
  void (*lower)(builder&);
  std::string_view types;      // separated by spaces
  std::string_view modifiers;  // likewise; a word in capitals stands for a group
};

// The first row that covers the instruction, or null.
const opcode* find_opcode(const ptx::instruction& source);

// The table as a Markdown page.
std::string describe_opcodes();

}  // namespace warpmem::executor
