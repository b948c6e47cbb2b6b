// From a launch's demand to its time. Each resource gives a time that the launch cannot beat, and the launch takes
// somewhat longer than the longest of them, the more so the closer the others are.
#pragma once

#include <cstdint>

#include "model/card.hpp"
#include "model/demand.hpp"

namespace warpmem::model {

enum class limit : std::uint8_t { dram, l2, l1, atomics, constant, issue, blocks, latency, launch };
inline constexpr std::array limit_names = {"dram",  "l2",     "l1",      "atomics", "constant",
                                           "issue", "blocks", "latency", "launch"};

inline const char* name_of(limit which) { return limit_names.at(static_cast<std::size_t>(which)); }

// How a launch's work is spread over the GPU.
struct layout {
  double blocks = 1;
  double block_warps = 1;
  double resident_blocks = 1;  // that a multiprocessor holds at once
  double slowest_warp = 1;     // a block's time over that of its mean warp
  double slowest_block = 1;    // the longest block's time over the mean
  unsigned set_aside_ways = 0;
  bool copies_ahead = false;  // its loads are asynchronous copies
  void serialize(auto& archive) {
    archive(blocks, block_warps, resident_blocks, slowest_warp, slowest_block, set_aside_ways, copies_ahead);
  }
};

struct prediction {
  double nanoseconds = 0;
  limit bound_by = limit::launch;
  std::array<double, limit_names.size()> bounds{};  // the nanoseconds of each limit
  void serialize(auto& archive) { archive(nanoseconds, bound_by, bounds); }
};

prediction predict(const demand& asked, const layout& spread, const card& gpu);

// The launch's share of the time of a far larger one that is made of blocks like its own.
double steady_nanoseconds(demand asked, layout spread, const card& gpu);

}  // namespace warpmem::model
