// The operations that lowering itself emits or completes. A jump's value is its distance in operations.
#pragma once

#include "executor/machine/code.hpp"

namespace warpmem::executor {

const op* jump(warp& w, const op& o, lane_mask lanes);
const op* jump_by_table(warp& w, const op& o, lane_mask lanes);
const op* jump_back(warp& w, const op& o, lane_mask lanes);
const op* return_to_caller(warp& w, const op& o, lane_mask lanes);
const op* stop_as_unsupported(warp& w, const op& o, lane_mask lanes);

}  // namespace warpmem::executor
