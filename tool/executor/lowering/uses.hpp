// Which instructions read the result of each.
//
// A run is straight-line code as ptxas sees it: a block goes on into one that has no other way in, and a call ends it.
#pragma once

#include <unordered_set>

#include "executor/lowering/control_flow.hpp"

namespace warpmem::executor {

struct register_read {
  std::uint32_t instruction = 0;
  std::size_t operand = 0;
};

struct result_uses {
  std::vector<register_read> reads;
  bool leaves_run = false;  // some are in later runs
  bool is_complete = true;  // false if others may read it too: in a later turn of a loop, or where values merge
};

struct use_table {
  std::vector<result_uses> of_result;                       // by instruction
  std::unordered_set<std::string_view> constant_registers;  // which only ever hold a number or a kernel's parameter

  [[nodiscard]] bool is_constant(const ptx::operand& value) const {
    return value.kind != ptx::operand::form::name || constant_registers.contains(value.name);
  }
};

use_table find_uses(const ptx::function& source, const control_flow& flow);

}  // namespace warpmem::executor
