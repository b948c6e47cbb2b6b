// ptxas turns a `mul` and an `add` or `sub`, neither with a rounding modifier, into one fused instruction, and that
// changes results. Its choices, as its output shows them: a product is fused only if every use of it can be, through
// any `mov` and `neg`, and all are in the same run of straight-line code unless a factor is a constant; of two
// products in one sum it takes the one with a single use, and otherwise the first.
#pragma once

#include "executor/lowering/control_flow.hpp"

namespace warpmem::executor {

struct rewrite_plan {
  std::map<std::uint32_t, std::vector<ptx::instruction>> replacements;  // by the index of the instruction replaced
  std::vector<ptx::register_declaration> registers;
};

rewrite_plan plan_fusion(const ptx::function& source, const control_flow& flow);

}  // namespace warpmem::executor
