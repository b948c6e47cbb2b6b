// Matrix instructions need a whole warp, or the four warps of a warpgroup, at one operation.
#pragma once

#include <deque>

#include "executor/machine/warp.hpp"

namespace warpmem::executor {

inline constexpr const char* partial_warp_title = "only part of a warp runs an instruction that needs all 32 threads";
inline constexpr const char* partial_warpgroup_title =
    "only part of a warpgroup runs a wgmma, which needs all 128 threads";

// The wgmma that a warpgroup has issued. They are numbered from 1.
struct warpgroup {
  std::uint32_t issued = 0, finished = 0;
  std::deque<std::vector<std::uint32_t>> reads;                   // of each unfinished one: its chunks of shared memory
  std::array<std::deque<std::uint32_t>, warpgroup_warps> groups;  // by warp: the last wgmma of each committed group
};

// The first operation of such an instruction. Lanes wait here until all 32 have come.
const op* gather_warp(warp& w, const op& o, lane_mask lanes);
// Tells the observers that what any lane has done so far precedes what all do next. Returns the next operation.
const op* meet_whole_warp(warp& w, const op& o);

// For a whole warp. Returns false if it must wait for the rest of its warpgroup. The last to arrive gets true, does the
// work of all four, and then calls release_warpgroup().
bool gather_warpgroup(warp& w, const op& o);
void release_warpgroup(warp& last);
// One of the four warps that `member` belongs with.
warp& warp_of_group(const warp& member, unsigned position);

}  // namespace warpmem::executor
