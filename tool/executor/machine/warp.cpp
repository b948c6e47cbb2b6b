#include "executor/machine/warp.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "executor/machine/block.hpp"
#include "executor/machine/collectives.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

constexpr int steps_per_turn = 4096;  // loop iterations and calls
constexpr std::uint32_t max_call_depth = 4096;
// Lanes that are ahead wait this many turns for spinning ones, as reconvergence asks. Then they go on alone, because
// they may be the ones that the others wait for.
constexpr unsigned patience = 3;
// In a row. A loop that kept giving way would keep the warp's other lanes from running.
constexpr unsigned max_turns_given_up = 16;

void copy_ranges(frame& to, const std::vector<byte_range>& targets, frame& from, const std::vector<byte_range>& sources,
                 lane_mask lanes) {
  for (std::size_t i = 0; i < std::min(targets.size(), sources.size()); ++i) {
    const std::uint32_t size = std::min(targets[i].size, sources[i].size);
    for (const unsigned lane : lanes_of{lanes}) {
      std::byte* target = to.memory_of(lane) + targets[i].offset;
      const std::byte* source = from.memory_of(lane) + sources[i].offset;
      if (size == 8) {
        std::memcpy(target, source, 8);
      } else {
        std::copy_n(source, size, target);
      }
    }
  }
}

}  // namespace

void warp::start(lane_mask lanes) {
  frame* root = runner.acquire_frame(runner.launch.code.routines.front());
  std::ranges::fill(root->lane_memory, std::byte{0});
  root->caller = nullptr;
  root->live = alive = lanes;
  root->depth = root->stack_offset = 0;
  paths.assign(1, {root->code->ops.data(), root, lanes, path_state::ready});
  registers.bases[1] = runner.launch.constants - 1;
  registers.is_traced = registers.gives_way = false;
  barrier = -1;
  stalled_turns_ = 0;
  last_polls_ = {};
}

void warp::enter(frame* owner) {
  current = owner;
  registers.bases[0] = owner->registers.front().bytes.data();
}

void warp::add_path(const path& added) {
  for (path& each : paths) {
    if (each.pc == added.pc && each.owner == added.owner && each.state == added.state) {
      each.lanes |= added.lanes;
      return;
    }
  }
  paths.push_back(added);
}

void warp::resume(std::size_t position, lane_mask lanes) {
  const path from = paths[position];
  paths[position].lanes &= ~lanes;
  add_path({from.pc + 1, from.owner, lanes, path_state::ready});
  parent.note_progress();
}

// The deepest call goes first, so that its lanes return to those that did not make it.
bool warp::select_path() {
  std::erase_if(paths, [](const path& each) { return each.lanes == 0; });
  const path* best = nullptr;
  for (const path& each : paths) {
    if (each.state != path_state::ready) continue;
    if (best == nullptr || each.owner->depth > best->owner->depth ||
        (each.owner == best->owner && each.pc < best->pc)) {
      best = &each;
    }
  }
  if (best == nullptr) return false;
  enter(best->owner);
  pc_ = best->pc;
  active = 0;
  limit_ = current->code->ops.data() + current->code->ops.size();
  std::erase_if(paths, [&](const path& each) {
    if (each.state != path_state::ready || each.owner != current) return false;
    if (each.pc == pc_) {
      active |= each.lanes;
    } else {
      limit_ = std::min(limit_, each.pc);
    }
    return each.pc == pc_;
  });
  return true;
}

const std::uint32_t* warp::call_sites() const {
  if (current->depth == 0) return nullptr;
  std::vector<std::uint32_t>& calls = runner.call_sites;
  calls.resize(current->depth);
  for (const frame* each = current; each->caller != nullptr; each = each->caller) {
    calls[each->depth - 1] = each->call->site;
  }
  return calls.data();
}

warp_event warp::event(const op& at, lane_mask lanes) {
  return {at.site, lanes, parent.id, index, runner.index, current->depth, call_sites(), &registers};
}

void warp::announce(const op& next) {
  const observer_list& observers = runner.launch.observers;
  if (observers.watches_sites()) observers.executed(runner.index, next.site, active);
  if (!registers.is_traced) return;
  for (execution_listener* each : observers.listeners()) each->step(event(next, active));
}

template <bool Watched>
void warp::run_path() {
  const op* pc = pc_;
  std::uint64_t executed = 0;
  do {
    executed += pc->starts_instruction;
    if (Watched && pc->starts_instruction) announce(*pc);
    const lane_mask lanes = active & (*reinterpret_cast<lane_mask*>(registers.bases[0] + pc->guard) ^ pc->guard_flip);
    pc = lanes != 0 ? pc->run(*this, *pc, lanes) : pc + 1;
  } while (std::less{}(pc, limit_));
  pc_ = pc;
  runner.instructions += executed;
  parent.clock += executed;
}

// Completes the collectives whose members are all there, and takes the warp to a barrier that all its lanes wait at.
// Returns whether it did the latter.
bool warp::meet_waiting_lanes() {
  lane_mask at_barrier = 0, at_collective = 0;
  for (const path& each : paths) {
    if (each.state == path_state::at_barrier) at_barrier |= each.lanes;
    if (each.state == path_state::at_collective) at_collective |= each.lanes;
  }
  if (at_collective != 0) complete_collectives(*this);
  if (at_barrier != alive || barrier >= 0) return false;
  arrive_at_barrier(*this);
  return true;
}

void warp::take_turn() {
  steps_left_ = steps_per_turn;
  has_polled_ = false;
  bool has_stalled = false;
  for (path& each : paths) {
    if (each.state == path_state::stalled) each.state = path_state::ready;
  }
  while (select_path()) {
    is_stalling_ = false;
    runner.launch.observers.watches_sites() || registers.is_traced ? run_path<true>() : run_path<false>();
    // A long loop that polls may be a spin that note_poll did not recognise.
    if (steps_left_ <= 0 && has_polled_) is_stalling_ = true;
    if (active != 0) add_path({pc_, current, active, is_stalling_ ? path_state::stalled : path_state::ready});
    // The last warp to reach a barrier does not go on at once, so that warps leave it in order.
    if (!paths.empty() && meet_waiting_lanes()) break;
    if (std::exchange(registers.gives_way, false) && !is_stalling_ && ++turns_given_up_ < max_turns_given_up) {
      return parent.give_way();
    }
    has_stalled |= is_stalling_;
    if (is_stalling_ && stalled_turns_ < patience) break;
    if (steps_left_ <= 0) {
      if (!is_stalling_) break;
      steps_left_ = steps_per_turn;
    }
  }
  if (steps_left_ <= 0 && !has_stalled) parent.note_progress();
  turns_given_up_ = 0;
  stalled_turns_ = has_stalled ? stalled_turns_ + 1 : 0;
}

const op* warp::branch(const op& from, const op* target, lane_mask lanes) {
  const op* next = &from + 1;
  if (lanes == active || target == next) return target;
  // Every branch is forward (a loop goes back through loop_back), so the lanes that stay are the ones behind.
  add_path({target, current, lanes, path_state::ready});
  active &= ~lanes;
  limit_ = std::min(limit_, target, std::less{});
  return next;
}

void warp::send(const op* target, lane_mask lanes) {
  add_path({target, current, lanes, path_state::ready});
  active &= ~lanes;
  limit_ = nullptr;
}

const op* warp::call(const op& from, const routine& callee, lane_mask lanes) {
  if (current->depth == max_call_depth) {
    raise_fault(*this, from, *lanes_of{lanes}, "stack overflow",
                "calls nest deeper than " + std::to_string(max_call_depth));
  }
  frame* made = runner.acquire_frame(callee);
  made->caller = current;
  made->call = &from;
  made->live = lanes;
  made->depth = current->depth + 1;
  made->stack_offset = current->stack_offset + current->code->lane_bytes() - current->code->parameter_bytes;
  copy_ranges(*made, callee.signature.arguments, *current, current->code->calls[from.value].arguments, lanes);
  for (execution_listener* each : runner.launch.observers.listeners())
    each->call(event(from, lanes), made->stack_offset);
  paths.push_back({callee.ops.data(), made, lanes, path_state::ready});
  active &= ~lanes;
  limit_ = nullptr;
  --steps_left_;
  return &from + 1;
}

void warp::release(frame* owner, lane_mask lanes) {
  owner->live &= ~lanes;
  if (owner->live == 0) runner.release_frame(owner);
  active &= ~lanes;
  limit_ = nullptr;
}

const op* warp::leave_function(const op& from, lane_mask lanes) {
  frame* caller = current->caller;
  if (caller == nullptr) return exit(from, lanes);
  copy_ranges(*caller, caller->code->calls[current->call->value].results, *current, current->code->signature.results,
              lanes);
  add_path({current->call + 1, caller, lanes, path_state::ready});
  release(current, lanes);
  return &from + 1;
}

const op* warp::exit(const op& from, lane_mask lanes) {
  for (frame* each = current; each != nullptr; each = each->caller) release(each, lanes);
  alive &= ~lanes;
  parent.note_progress();
  if (alive == 0) parent.note_exit();
  return &from + 1;
}

const op* warp::wait(const op& at, path_state reason, lane_mask lanes) {
  add_path({&at, current, lanes, reason});
  active &= ~lanes;
  limit_ = nullptr;
  return &at + 1;
}

void warp::stall() {
  is_stalling_ = true;
  limit_ = nullptr;
}

void warp::note_poll(const op& at, std::uint64_t digest) {
  has_polled_ = true;
  digest = digest * 31 + at.site + 1;
  std::uint64_t& last = last_polls_[at.site % last_polls_.size()];
  const bool saw_the_same = std::exchange(last, digest) == digest;
  parent.note_poll(saw_the_same);
  if (saw_the_same) stall();
}

}  // namespace warpmem::executor
