#include "executor/machine/gathering.hpp"

#include <fmt/format.h>

#include <utility>

#include "executor/machine/block.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

// Null unless the warp waits for its warpgroup.
const path* waiting_path(const warp& w) {
  const auto found = std::ranges::find_if(
      w.paths, [](const path& each) { return each.state == path_state::at_warpgroup && each.lanes != 0; });
  return found != w.paths.end() ? &*found : nullptr;
}

}  // namespace

const op* meet_whole_warp(warp& w, const op& o) {
  for (execution_listener* each : w.runner.launch.observers.listeners()) {
    each->meet(w.runner.index, w.parent.id, w.index, all_lanes);
  }
  return &o + 1;
}

const op* gather_warp(warp& w, const op& o, lane_mask lanes) {
  if (lanes == all_lanes) return meet_whole_warp(w, o);
  if (w.alive != all_lanes) {
    raise_fault(
        w, o, *lanes_of{lanes}, partial_warp_title,
        fmt::format("{} of its 32 threads have exited, or lie past the end of the block", std::popcount(~w.alive)));
  }
  for (path& each : w.paths) {
    if (each.state != path_state::at_whole_warp || each.pc != &o || each.owner != w.current) continue;
    if ((each.lanes | lanes) != all_lanes) continue;
    w.active |= std::exchange(each.lanes, 0);
    return meet_whole_warp(w, o);
  }
  return w.wait(o, path_state::at_whole_warp, lanes);
}

warp& warp_of_group(const warp& member, unsigned position) {
  return member.parent.warps[member.index / warpgroup_warps * warpgroup_warps + position];
}

bool gather_warpgroup(warp& w, const op& o) {
  if (w.index / warpgroup_warps == w.parent.warps.size() / warpgroup_warps) {
    raise_fault(w, o, 0, partial_warpgroup_title, "the block's size is not a multiple of 128 threads");
  }
  unsigned waiting = 0;
  for (unsigned i = 0; i < warpgroup_warps; ++i) {
    const path* other = waiting_path(warp_of_group(w, i));
    if (other == nullptr) continue;
    if (other->pc != &o) raise_fault(w, o, 0, partial_warpgroup_title, "another of its warps is at a different wgmma");
    ++waiting;
  }
  if (waiting + 1 == warpgroup_warps) return true;
  w.wait(o, path_state::at_warpgroup, all_lanes);
  return false;
}

void release_warpgroup(warp& last) {
  for (unsigned i = 0; i < warpgroup_warps; ++i) {
    warp& each = warp_of_group(last, i);
    if (const path* waiting = waiting_path(each)) each.resume(waiting - each.paths.data(), all_lanes);
  }
}

}  // namespace warpmem::executor
