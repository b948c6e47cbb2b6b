#include "executor/machine/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "executor/machine/block.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t, std::uint64_t;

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

void notify_meeting(const warp& w, lane_mask members) {
  for (execution_listener* each : w.runner.launch.observers.listeners())
    each->meet(w.runner.index, w.parent.id, w.index, members);
}

void notify_meetings(const warp& w, lane_mask lanes) {
  if (w.runner.launch.observers.listeners().empty()) return;
  for_each_distinct(w.meeting.members.data(), lanes, [&](lane_mask members, lane_mask) { notify_meeting(w, members); });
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
      each = shuffle_source(how.what, static_cast<int>(lane),
                            w.values<uint32_t>(o.arg[collective_argument::lane_operand])[lane],
                            w.values<uint32_t>(o.arg[collective_argument::segment_operand])[lane]);
      // PTX leaves the value of a lane that takes no part open.
      each.value = (present >> each.value & 1) != 0 ? w.meeting.value[each.value] : 0;
    } else if (how.what == collective::elect) {
      each = {*lanes_of{group}, *lanes_of{group} == lane};
    } else if (std::exchange(previous_group, group) != group || how.what == collective::match_any) {
      each = reduce(w, how, lane, group);
    }
    w.values<uint32_t>(o.arg[collective_argument::result])[lane] = each.value;
    truths |= each.truth ? lane_bits[lane] : 0;
  }
  write_predicate(w, o.arg[collective_argument::predicate_result], truths, lanes);
}

const op* join_collective(warp& w, const op& o, lane_mask lanes) {
  const data_type of = unpack<collective_settings>(o).of;
  const lane_mask* masks = w.values<lane_mask>(o.arg[collective_argument::members]);
  lane_mask needed = 0;
  for (const unsigned lane : lanes_of{lanes}) {
    if ((masks[lane] & lane_bits[lane]) == 0) {
      raise_fault(w, o, lane, "a thread is not in the mask of its own shuffle, vote or other warp operation",
                  fmt::format("it is lane {}, and the mask is {:#010x}", lane, masks[lane]));
    }
    needed |= w.meeting.members[lane] = masks[lane];
    w.meeting.value[lane] = of == pred ? w.predicate(o.arg[collective_argument::own_value]) >> lane & 1
                                       : read_lane(w, o.arg[collective_argument::own_value], lane, of.is_wide());
  }
  if ((needed & w.alive & ~lanes) != 0) return w.wait(o, path_state::at_collective, lanes);
  notify_meetings(w, lanes);
  complete(w, o, lanes, lanes);
  return &o + 1;
}

// A whole warp that shuffles together, which is how most reductions and scans run.
template <collective What>
const op* shuffle_together(warp& w, const op& o, lane_mask lanes) {
  const lane_mask* masks = w.values<lane_mask>(o.arg[collective_argument::members]);
  lane_mask common = lanes;
  WARPMEM_EACH_LANE(i) common &= masks[i];
  if (common != all_lanes) return join_collective(w, o, lanes);
  notify_meeting(w, all_lanes);
  const uint32_t* amounts = w.values<uint32_t>(o.arg[collective_argument::lane_operand]);
  const uint32_t* controls = w.values<uint32_t>(o.arg[collective_argument::segment_operand]);
  std::array<uint32_t, warp_size> values, sources;
  std::copy_n(w.values<uint32_t>(o.arg[collective_argument::own_value]), warp_size, values.begin());
  lane_mask truths = 0;
  WARPMEM_EACH_LANE(i) {
    const outcome source = shuffle_source(What, static_cast<int>(i), amounts[i], controls[i]);
    sources[i] = source.value;
    truths |= lane_bits[i] & (0 - static_cast<lane_mask>(source.truth));
  }
  write_lanes<uint32_t>(w, o.arg[collective_argument::result], all_lanes,
                        [&](unsigned i) { return values[sources[i]]; });
  w.predicate(o.arg[collective_argument::predicate_result]) = truths;
  return &o + 1;
}

}  // namespace

handler collective_handler(collective what) {
  constexpr handler shuffles[] = {shuffle_together<collective::up>, shuffle_together<collective::down>,
                                  shuffle_together<collective::butterfly>, shuffle_together<collective::index>};
  return what <= collective::index ? shuffles[static_cast<int>(what)] : join_collective;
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
    notify_meetings(w, ready);
    for (std::size_t j = 0; j < w.paths.size(); ++j) {
      const path each = w.paths[j];
      if (!takes_part(each) || (each.lanes & ready) == 0) continue;
      w.enter(each.owner);
      complete(w, *each.pc, each.lanes & ready, ready);
      w.resume(j, each.lanes & ready);
    }
  }
}

}  // namespace warpmem::executor
