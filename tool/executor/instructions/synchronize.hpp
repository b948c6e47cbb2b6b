// What the schedulers call to let waiting lanes go on.
#pragma once

#include "executor/block.hpp"

namespace warpmem::executor {

// Completes the collectives whose members are all there, and takes the warp to a barrier that all its lanes wait at.
// Returns whether it did the latter.
bool meet_waiting_lanes(warp& w);

void release_barrier_if_complete(block& owner, unsigned barrier);

}  // namespace warpmem::executor
