// A block's numbered barriers. A warp arrives at one when all its lanes that have not exited are there.
#pragma once

#include "executor/machine/warp.hpp"

namespace warpmem::executor {

struct barrier_state {
  unsigned warps = 0;     // that have arrived
  unsigned expected = 0;  // warps; 0 for all that have not exited
  unsigned threads = 0;
  unsigned votes = 0;  // threads whose predicate was true
};

// In op::value: bar.arrive, the three kinds of bar.red, and bar.sync.
enum class barrier_kind : std::uint8_t { arrive, count, all, any, wait };

// Positions in op::arg.
namespace barrier_argument {
enum : std::uint8_t { result, number, thread_count, vote };
}

const op* join_barrier(warp& w, const op& o, lane_mask lanes);

// For a warp whose lanes all wait at barriers.
void arrive_at_barrier(warp& w);

void release_barrier_if_complete(block& owner, unsigned barrier);

}  // namespace warpmem::executor
