#include "executor/machine/barriers.hpp"

#include "executor/machine/block.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t;

void leave_barrier(warp& w, const barrier_state& done) {
  frame* const running = w.current;
  for (std::size_t i = 0, count = w.paths.size(); i < count; ++i) {
    const path each = w.paths[i];
    if (each.state != path_state::at_barrier || each.lanes == 0) continue;
    w.enter(each.owner);
    const auto kind = static_cast<barrier_kind>(each.pc->value);
    const slot to = each.pc->arg[barrier_argument::result];
    if (kind == barrier_kind::count) broadcast<uint32_t>(w, to, done.votes, each.lanes);
    if (kind == barrier_kind::all) write_predicate(w, to, done.votes == done.threads ? all_lanes : 0, each.lanes);
    if (kind == barrier_kind::any) write_predicate(w, to, done.votes != 0 ? all_lanes : 0, each.lanes);
    w.resume(i, each.lanes);
  }
  w.enter(running);
  w.barrier = -1;
}

}  // namespace

const op* join_barrier(warp& w, const op& o, lane_mask lanes) {
  const unsigned lane = *lanes_of{lanes};
  if (w.values<uint32_t>(o.arg[barrier_argument::number])[lane] >= w.parent.barriers.size() ||
      w.values<uint32_t>(o.arg[barrier_argument::thread_count])[lane] % warp_size != 0) {
    raise_fault(w, o, lane, "a barrier needs a number below 16, and a thread count that is a multiple of 32", {});
  }
  return w.wait(o, path_state::at_barrier, lanes);
}

void arrive_at_barrier(warp& w) {
  std::optional<uint32_t> number;
  uint32_t expected = 0, votes = 0;
  bool waits = false;
  for (const path& each : w.paths) {
    if (each.lanes == 0) continue;
    w.enter(each.owner);
    const unsigned lane = *lanes_of{each.lanes};
    const uint32_t own_number = w.values<uint32_t>(each.pc->arg[barrier_argument::number])[lane];
    if (number && number != own_number) return;  // reported as a deadlock
    number = own_number;
    expected = w.values<uint32_t>(each.pc->arg[barrier_argument::thread_count])[lane] / warp_size;
    votes += std::popcount(w.predicate(each.pc->arg[barrier_argument::vote]) & each.lanes);
    waits |= static_cast<barrier_kind>(each.pc->value) != barrier_kind::arrive;
  }
  if (!number) return;
  for (execution_listener* listener : w.runner.launch.observers.listeners()) {
    for (const path& each : w.paths) {
      if (each.lanes == 0) continue;
      w.enter(each.owner);
      listener->reach_barrier(w.event(*each.pc, each.lanes), *number, waits, expected != 0);
    }
  }
  barrier_state& state = w.parent.barriers[*number];
  state = {state.warps + 1, expected, state.threads + std::popcount(w.alive), state.votes + votes};
  w.barrier = static_cast<int>(*number);
  w.parent.note_progress();
  if (!waits) leave_barrier(w, state);
  release_barrier_if_complete(w.parent, *number);
}

void release_barrier_if_complete(block& owner, unsigned barrier) {
  barrier_state& state = owner.barriers[barrier];
  if (state.warps < (state.expected != 0 ? state.expected : owner.live_warps)) return;
  const worker& runner = owner.warps.front().runner;
  for (execution_listener* each : runner.launch.observers.listeners())
    each->open_barrier(runner.index, owner.id, barrier);
  for (warp& each : owner.warps) {
    if (each.barrier == static_cast<int>(barrier)) leave_barrier(each, state);
  }
  state = {};
}

}  // namespace warpmem::executor
