// nvcc puts all of a function's local variables in one array, and takes the address of each by adding its offset to
// %SP or %SPL. This finds those offsets and moves the variables apart, so that an overrun of one cannot land in the
// next.
#pragma once

#include "executor/lowering/fusion.hpp"

namespace warpmem::executor {

// The variables' offsets, from 0 up. Variable i is to be addressed i * local_address::gap higher, and the instructions
// that this changes are added to `plan`. Gives only 0 if the function uses its local memory in any other way.
std::vector<std::uint32_t> separate_local_objects(const ptx::function& source, std::uint32_t local_bytes,
                                                  rewrite_plan& plan);

}  // namespace warpmem::executor
