// Barriers, and the operations that a warp's lanes do together. Lanes may reach one at different times, and even at
// different places in the code. Lanes that have exited are not waited for.
#include "executor/instructions/synchronize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/instructions/lanes.hpp"
#include "executor/lowering/builder.hpp"
#include "executor/report.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t, std::uint64_t;

// clang-format off
enum class collective : std::uint8_t {
  up, down, butterfly, index,
  all, any, uniform, ballot,
  match_any, match_all,
  add, min, max, bit_and, bit_or, bit_xor,
  elect, synchronize,
};
// clang-format on

struct collective_settings {
  collective what;
  data_type of;
  bool operator==(const collective_settings&) const = default;
};

enum collective_argument : std::uint8_t { result, predicate_result, own_value, lane_operand, segment_operand, members };

struct outcome {
  uint32_t value = 0;
  bool truth = false;
};

// The lane to read, and whether it was in range.
[[gnu::always_inline]] inline outcome shuffle_source(collective what, int lane, uint32_t operand, uint32_t control) {
  const int amount = static_cast<int>(operand & 31);
  const int segment = static_cast<int>(control >> 8 & 31);
  const int bound = (lane & segment) | (static_cast<int>(control & 31) & ~segment);
  const int source = what == collective::up          ? lane - amount
                     : what == collective::down      ? lane + amount
                     : what == collective::butterfly ? lane ^ amount
                                                     : (lane & segment) | (amount & ~segment);
  const bool in_range = what == collective::up ? source >= bound : source <= bound;
  return {static_cast<uint32_t>(in_range ? source : lane), in_range};
}

outcome reduce(const warp& w, const collective_settings& how, unsigned lane, lane_mask group) {
  const auto& values = w.meeting.value;
  const uint32_t sign = how.of.is_signed() ? 0x80000000 : 0;
  lane_mask same = 0;
  uint32_t total = values[*lanes_of{group}];
  for (const unsigned i : lanes_of{group}) same |= values[i] == values[lane] ? lane_bits[i] : 0;
  for (const unsigned i : lanes_of{how.what >= collective::add ? group & (group - 1) : 0}) {
    const auto value = static_cast<uint32_t>(values[i]);
    total = how.what == collective::add       ? total + value
            : how.what == collective::min     ? std::min(total ^ sign, value ^ sign) ^ sign
            : how.what == collective::max     ? std::max(total ^ sign, value ^ sign) ^ sign
            : how.what == collective::bit_and ? total & value
            : how.what == collective::bit_or  ? total | value
                                              : total ^ value;
  }
  const lane_mask votes = values[lane] != 0 ? same : group & ~same;
  switch (how.what) {
    case collective::all:
      return {0, votes == group};
    case collective::any:
      return {0, votes != 0};
    case collective::ballot:
      return {votes, false};
    case collective::match_any:
      return {same, false};
    case collective::uniform:
    case collective::match_all:
      return {same == group ? group : 0, same == group};
    default:
      return {total, false};
  }
}

// `present` is every lane that has left its value in w.meeting for this operation.
void complete(warp& w, const op& o, lane_mask lanes, lane_mask present) {
  const auto how = unpack<collective_settings>(o);
  if (how.what == collective::synchronize) return;
  lane_mask truths = 0, previous_group = 0;
  outcome each;
  for (const unsigned lane : lanes_of{lanes}) {
    const lane_mask group = w.meeting.members[lane] & present;
    if (how.what <= collective::index) {
      each = shuffle_source(how.what, static_cast<int>(lane), w.values<uint32_t>(o.arg[lane_operand])[lane],
                            w.values<uint32_t>(o.arg[segment_operand])[lane]);
      // PTX leaves the value of a lane that takes no part open.
      each.value = (present >> each.value & 1) != 0 ? w.meeting.value[each.value] : 0;
    } else if (how.what == collective::elect) {
      each = {*lanes_of{group}, *lanes_of{group} == lane};
    } else if (std::exchange(previous_group, group) != group || how.what == collective::match_any) {
      each = reduce(w, how, lane, group);
    }
    w.values<uint32_t>(o.arg[result])[lane] = each.value;
    truths |= each.truth ? lane_bits[lane] : 0;
  }
  write_predicate(w, o.arg[predicate_result], truths, lanes);
}

const op* join_collective(warp& w, const op& o, lane_mask lanes) {
  const data_type of = unpack<collective_settings>(o).of;
  const lane_mask* masks = w.values<lane_mask>(o.arg[members]);
  lane_mask needed = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    if ((masks[lane] & lane_bits[lane]) == 0) {
      raise_fault(w, o, lane, "a thread is not in the mask of its own shuffle, vote or other warp operation",
                  fmt::format("it is lane {}, and the mask is {:#010x}", lane, masks[lane]));
    }
    needed |= w.meeting.members[lane] = masks[lane];
    w.meeting.value[lane] =
        of == pred ? w.predicate(o.arg[own_value]) >> lane & 1 : read_lane(w, o.arg[own_value], lane, of.is_wide());
  }
  if ((needed & w.alive & ~lanes) != 0) return w.wait(o, path_state::at_collective, lanes);
  complete(w, o, lanes, lanes);
  return &o + 1;
}

// A whole warp that shuffles together, which is how most reductions and scans run.
template <collective What>
const op* shuffle_together(warp& w, const op& o, lane_mask lanes) {
  const lane_mask* masks = w.values<lane_mask>(o.arg[members]);
  lane_mask common = lanes;
  WARPMEM_EACH_LANE(i) common &= masks[i];
  if (common != all_lanes) return join_collective(w, o, lanes);
  const uint32_t* amounts = w.values<uint32_t>(o.arg[lane_operand]);
  const uint32_t* controls = w.values<uint32_t>(o.arg[segment_operand]);
  std::array<uint32_t, warp_size> values, sources;
  std::copy_n(w.values<uint32_t>(o.arg[own_value]), warp_size, values.begin());
  lane_mask truths = 0;
  WARPMEM_EACH_LANE(i) {
    const outcome source = shuffle_source(What, static_cast<int>(i), amounts[i], controls[i]);
    sources[i] = source.value;
    truths |= lane_bits[i] & (0 - static_cast<lane_mask>(source.truth));
  }
  write_lanes<uint32_t>(w, o.arg[result], all_lanes, [&](unsigned i) { return values[sources[i]]; });
  w.predicate(o.arg[predicate_result]) = truths;
  return &o + 1;
}

void complete_collectives(warp& w) {
  for (std::size_t i = 0; i < w.paths.size(); ++i) {
    if (w.paths[i].state != path_state::at_collective) continue;
    const auto how = unpack<collective_settings>(*w.paths[i].pc);
    const auto takes_part = [&](const path& each) {
      return each.state == path_state::at_collective && unpack<collective_settings>(*each.pc) == how;
    };
    lane_mask waiting = 0, ready = 0;
    for (const path& each : w.paths) waiting |= takes_part(each) ? each.lanes : 0;
    for (lane_mask left = waiting; left != 0;) {
      const lane_mask mask = w.meeting.members[*lanes_of{left}];
      lane_mask group = 0;
      for (const unsigned lane : lanes_of{left}) group |= w.meeting.members[lane] == mask ? lane_bits[lane] : 0;
      if (group == (mask & w.alive)) ready |= group;
      left &= ~group;
    }
    for (std::size_t j = 0; j < w.paths.size(); ++j) {
      const path each = w.paths[j];
      if (!takes_part(each) || (each.lanes & ready) == 0) continue;
      w.enter(each.owner);
      complete(w, *each.pc, each.lanes & ready, ready);
      w.resume(j, each.lanes & ready);
    }
  }
}

enum class barrier_kind : std::uint8_t { arrive, count, all, any, wait };
enum barrier_argument : std::uint8_t { barrier_result, barrier_number, thread_count, vote };

const op* join_barrier(warp& w, const op& o, lane_mask lanes) {
  const unsigned lane = *lanes_of{lanes};
  if (w.values<uint32_t>(o.arg[barrier_number])[lane] >= w.parent.barriers.size() ||
      w.values<uint32_t>(o.arg[thread_count])[lane] % warp_size != 0) {
    raise_fault(w, o, lane, "a barrier needs a number below 16, and a thread count that is a multiple of 32", {});
  }
  return w.wait(o, path_state::at_barrier, lanes);
}

void leave_barrier(warp& w, const barrier_state& done) {
  frame* const running = w.current;
  for (std::size_t i = 0, count = w.paths.size(); i < count; ++i) {
    const path each = w.paths[i];
    if (each.state != path_state::at_barrier || each.lanes == 0) continue;
    w.enter(each.owner);
    const auto kind = static_cast<barrier_kind>(each.pc->value);
    const slot to = each.pc->arg[barrier_result];
    if (kind == barrier_kind::count) broadcast<uint32_t>(w, to, done.votes, each.lanes);
    if (kind == barrier_kind::all) write_predicate(w, to, done.votes == done.threads ? all_lanes : 0, each.lanes);
    if (kind == barrier_kind::any) write_predicate(w, to, done.votes != 0 ? all_lanes : 0, each.lanes);
    w.resume(i, each.lanes);
  }
  w.enter(running);
  w.barrier = -1;
}

void arrive_at_barrier(warp& w) {
  std::optional<uint32_t> number;
  uint32_t expected = 0, votes = 0;
  bool waits = false;
  for (const path& each : w.paths) {
    if (each.lanes == 0) continue;
    w.enter(each.owner);
    const unsigned lane = *lanes_of{each.lanes};
    const uint32_t own_number = w.values<uint32_t>(each.pc->arg[barrier_number])[lane];
    if (number && number != own_number) return;  // reported as a deadlock
    number = own_number;
    expected = w.values<uint32_t>(each.pc->arg[thread_count])[lane] / warp_size;
    votes += std::popcount(w.predicate(each.pc->arg[vote]) & each.lanes);
    waits |= static_cast<barrier_kind>(each.pc->value) != barrier_kind::arrive;
  }
  if (!number) return;
  barrier_state& state = w.parent.barriers[*number];
  state = {state.warps + 1, expected, state.threads + std::popcount(w.alive), state.votes + votes};
  w.barrier = static_cast<int>(*number);
  w.parent.note_progress();
  if (!waits) leave_barrier(w, state);
  release_barrier_if_complete(w.parent, *number);
}

}  // namespace

bool meet_waiting_lanes(warp& w) {
  lane_mask at_barrier = 0, at_collective = 0;
  for (const path& each : w.paths) {
    if (each.state == path_state::at_barrier) at_barrier |= each.lanes;
    if (each.state == path_state::at_collective) at_collective |= each.lanes;
  }
  if (at_collective != 0) complete_collectives(w);
  if (at_barrier != w.alive || w.barrier >= 0) return false;
  arrive_at_barrier(w);
  return true;
}

void release_barrier_if_complete(block& owner, unsigned barrier) {
  barrier_state& state = owner.barriers[barrier];
  if (state.warps < (state.expected != 0 ? state.expected : owner.live_warps)) return;
  for (warp& each : owner.warps) {
    if (each.barrier == static_cast<int>(barrier)) leave_barrier(each, state);
  }
  state = {};
}

void lower_barrier(builder& b) {
  const bool reduces = b.has("red");
  const int found = b.which({"arrive", "popc", "and", "or", "sync"});
  const auto kind = static_cast<barrier_kind>(found);
  if (found < 0 || reduces == (kind == barrier_kind::arrive || kind == barrier_kind::wait)) builder::refuse();
  std::size_t position = 0;
  const slot to = reduces ? b.out(position++, kind == barrier_kind::count ? u32 : pred) : always_true;
  const slot number = b.in(position++, u32);
  const slot count = b.operand_count() > position + (reduces ? 1 : 0) ? b.in(position++, u32) : b.constant(0, u32);
  b.emit(join_barrier, {to, number, count, reduces ? b.in(position, pred) : always_true}, found);
}

void lower_collective(builder& b) {
  if (!b.has("sync")) builder::refuse();
  const auto after = [&](collective first, std::initializer_list<std::string_view> names) {
    if (b.which(names) < 0) builder::refuse();
    return static_cast<collective>(static_cast<int>(first) + b.which(names));
  };
  collective_settings how{b.is("elect") ? collective::elect : collective::synchronize, u32};
  if (b.is("shfl")) how.what = after(collective::up, {"up", "down", "bfly", "idx"});
  if (b.is("vote")) how = {after(collective::all, {"all", "any", "uni", "ballot"}), pred};
  if (b.is("match")) how = {after(collective::match_any, {"any", "all"}), b.type()};
  if (b.is("redux")) how = {after(collective::add, {"add", "min", "max", "and", "or", "xor"}), b.type()};

  std::array<slot, 6> arguments{b.temporary(u32), b.temporary(pred), b.constant(0, u32)};
  std::size_t position = 0;
  if (how.what != collective::synchronize) {
    const std::span<const ptx::operand> results = b.elements(position++);
    if (how.of == pred && how.what != collective::ballot) {
      arguments[predicate_result] = b.out(results[0], pred);
    } else {
      arguments[result] = b.out(results[0], u32);
      if (results.size() > 1) arguments[predicate_result] = b.out(results[1], pred);
    }
  }
  if (how.what < collective::elect) arguments[own_value] = b.in(position++, how.of);
  if (b.is("shfl")) {
    arguments[lane_operand] = b.in(position++, u32);
    arguments[segment_operand] = b.in(position++, u32);
  }
  arguments[members] = b.in(position, u32);
  constexpr handler shuffles[] = {shuffle_together<collective::up>, shuffle_together<collective::down>,
                                  shuffle_together<collective::butterfly>, shuffle_together<collective::index>};
  const handler run = b.is("shfl") ? shuffles[static_cast<int>(how.what)] : join_collective;
  std::ranges::copy(arguments, b.emit(run, {}, pack(how)).arg.begin());
}

void lower_activemask(builder& b) {
  const handler run = [](warp& w, const op& o, lane_mask lanes) {
    broadcast(w, o.arg[0], lanes, lanes);
    return &o + 1;
  };
  b.emit(run, {b.out(0, u32)});
}

}  // namespace warpmem::executor
