#include "hazards/race_finder.hpp"

namespace warpmem::hazards {
namespace {

// A line with more records is crowded. Of those that it cannot race with, an access then looks only at the newest.
constexpr unsigned crowded = 8, newest_looked_at = 4;
// Where fences or mbarriers can order any reader before a write, each of them matters. A line keeps about this many,
// and fewer once the checks have taken that much memory.
constexpr unsigned ample_records = 256, scarce_records = 12;
constexpr std::int64_t ample_bytes = 128 << 20;

bool is_flag_store(access_traits store, access_traits other) {
  return store.is_volatile && store.writes && other.is_strong && (other.decides || !other.is_atomic);
}

// Whether the memory model lets two accesses happen at once, apart from their scopes.
bool are_both_strong(access_traits a, access_traits b) {
  return (a.is_strong && b.is_strong) || is_flag_store(a, b) || is_flag_store(b, a);
}

// Whether all that races with an earlier access also races with a later one that is ordered after it.
bool can_stand_for(access_traits later, access_traits earlier) {
  const auto is_plain = [](access_traits of) { return !of.is_strong && !of.is_volatile; };
  return (later.writes || !earlier.writes) && (is_plain(later) || !is_plain(earlier));
}

// The bytes of a line at which two accesses really meet.
byte_mask overlap(const record& a, access_traits of_a, const record& b, access_traits of_b, bool is_shared) {
  constexpr unsigned word_bytes = 16;
  byte_mask both = a.bytes & b.bytes;
  const bool overhangs =
      (of_a.may_overhang && !of_a.writes && of_b.writes) || (of_b.may_overhang && !of_b.writes && of_a.writes);
  for (unsigned first = 0; overhangs && !is_shared && first < line_bytes; first += word_bytes) {
    const byte_mask word = bytes_from(first, word_bytes);
    if ((both & word) != word) both &= ~word;
  }
  return both;
}

// Whether each lane reads only bytes that it has stored itself.
bool is_stored_by_reader(const record& read, std::span<const record> writes, const place_table& places) {
  byte_mask left = read.bytes;
  for (const record& old : writes) {
    const byte_mask both = old.bytes & read.bytes;
    if (both == 0 || !old.is_of_warp(read) || !places.traits(old.place).is_store()) continue;
    const bool are_sets = read.shape == record::lane_set && old.shape == record::lane_set;
    if (are_sets ? (read.lanes & ~old.lanes) == 0 : old.has_lanes_of(read)) left &= ~both;
  }
  return left == 0;
}

}  // namespace

struct race_finder::meeting {
  const access_plan& plan;
  std::uint64_t address;
  const record &old, &fresh;
  access_traits old_traits;
  std::span<const record> line;
  stored_line stored;
  byte_mask& stored_elsewhere;  // by other blocks, in the records so far
};

void race_finder::restamp(const access_plan& plan, line_history& line) {
  line.stamp = plan.stamp;
  line.saturated = 0;
  line.has_only_reads = line.has_only_strong = true;
  if (plan.is_shared) return line.clear();
  const serial first_pending = context_.streams.first_pending();
  unsigned left = line.size();
  for (record& old : line.records()) {
    const access_traits traits = context_.places.traits(old.place);
    const bool is_among_many = --left > ample_records / 4 && !traits.writes;
    if (old.block < first_pending) {
      old.bytes = 0;
    } else if (!earlier_.precedes_current(old.block)) {
      line.has_only_reads &= !traits.writes;
      line.has_only_strong &= is_strong_for_all(traits, false);
    } else if (is_among_many) {
      old.bytes = 0;
    }
  }
  line.drop_empty();
}

void race_finder::visit_unsaturated(const access_plan& plan, line_history& line, std::uint64_t address, record fresh,
                                    stored_line stored) {
  const bool is_first = line.stamp != plan.stamp;
  if (is_first) restamp(plan, line);
  const bool is_strong = is_strong_for_all(plan.traits, plan.is_shared);
  const bool is_harmless =
      (line.has_only_reads && !plan.traits.writes) || (line.has_only_strong && is_strong && !kernel_.has_bulk_copies);
  const bool may_saturate = is_harmless && plan.kind != access_class::other &&
                            (plan.is_shared ? kernel_.is_plain() : !kernel_.has_device_fences);
  const std::span<record> all = line.records();
  if (!is_harmless && !plan.traits.writes && !context_.is_strict) {
    fresh.reads_own_store = is_stored_by_reader(fresh, all.first(line.end_of_writes()), context_.places);
  }
  // The records between these two can neither race with this one nor, most likely, be replaced by it.
  const bool skips = all.size() > crowded && !is_first && !may_saturate && (is_harmless || !plan.traits.writes);
  const unsigned oldest = skips && !is_harmless ? line.end_of_writes() : 0;
  const unsigned newest = skips ? std::max<unsigned>(oldest, all.size() - newest_looked_at) : 0;

  byte_mask merged = 0, stored_elsewhere = 0;
  unsigned first_empty = all.size();
  for (unsigned i = oldest == 0 ? newest : 0; i < all.size(); i = i + 1 == oldest ? newest : i + 1) {
    record& old = all[i];
    const bool may_merge = old.place == fresh.place && old.time == fresh.time && old.has_lanes_of(fresh) &&
                           old.reads_own_store == fresh.reads_own_store;
    if ((old.bytes & fresh.bytes) != 0) {
      const meeting pair{plan, address, old, fresh, context_.places.traits(old.place), all, stored, stored_elsewhere};
      const byte_mask needless = check(pair);
      if (plan.records) old.bytes &= ~needless;
    }
    if (may_merge && plan.records) merged |= std::exchange(old.bytes, 0);
    if (old.bytes == 0) first_empty = std::min(first_empty, i);
  }
  if (!plan.records) return;
  if (first_empty != all.size()) line.drop_empty(first_empty);

  line.has_only_reads &= !plan.traits.writes;
  line.has_only_strong &= is_strong;
  if (may_saturate) {
    saturate(plan, line, fresh);
  } else if (plan.traits.writes || line.saturated_class != access_class::read) {
    line.saturated = 0;
  }
  fresh.bytes |= merged;
  if (fresh.bytes == 0) return;
  if (line.is_full() && line.size() >= scarce_records) thin_out(line);
  line.push(fresh, plan.traits.writes);
}

// With no fence, nothing orders two blocks, or two warps between barriers. So two such accesses stand for all.
void race_finder::saturate(const access_plan& plan, line_history& line, record& fresh) const {
  if (line.saturated_class != plan.kind) line.saturated = 0;
  line.saturated_class = plan.kind;
  fresh.bytes &= ~line.saturated;
  byte_mask of_one_warp = 0, of_two_warps = 0;
  unsigned one_warp = fresh.warp;
  for (const record& old : line.records()) {
    const byte_mask both = old.bytes & fresh.bytes;
    if (both == 0 || old.block < launch_ || class_of(context_.places.traits(old.place), plan.is_shared) != plan.kind) {
      continue;
    }
    if (old.block != fresh.block) {
      line.saturated |= both;
    } else if (kernel_.is_plain() && old.warp != fresh.warp && !order_.is_below_floor(old, old.warp)) {
      if (plan.is_shared) line.saturated |= both;
      if (of_one_warp == 0) one_warp = old.warp;
      old.warp == one_warp ? of_one_warp |= both : of_two_warps |= both & of_one_warp;
    }
  }
  fresh.bytes &= ~of_two_warps;
}

// Forgets accesses from the middle of a line's history, if a later one of the same sort has their bytes.
void race_finder::thin_out(line_history& line) const {
  const std::span<record> all = line.records();
  if (all.size() < ample_records && budget::used() < ample_bytes) return;
  const access_traits sort = context_.places.traits(all.back().place);
  byte_mask later = 0;
  for (std::size_t i = all.size(); i-- > all.size() / 4;) {
    if (!context_.places.traits(all[i].place).is_like(sort)) continue;
    const byte_mask own = all[i].bytes;
    if (i < all.size() * 3 / 4 && (own & ~later) == 0) all[i].bytes = 0;
    later |= own;
  }
  line.drop_empty();
  // Or else the next few accesses would each come here.
  if (line.size() > all.size() * 7 / 8) line.grow();
}

byte_mask race_finder::unordered(const record& old, const record& fresh, byte_mask bytes, channel set) const {
  const bool is_own_warp = old.is_of_warp(fresh);
  if (set == seen) {
    if (order_.is_below_floor(old, fresh.warp)) return 0;
    if (old.has_lanes_of(fresh) && (old.shape != record::lane_set || std::has_single_bit(old.lanes))) return 0;
  }
  if (!is_own_warp && !order_.has_clocks()) return bytes;
  if (order_.has_clocks() && order_.warp_knows(fresh.warp, set, old, old.lanes_at(bytes))) return 0;
  byte_mask found = 0;
  for (const unsigned lane : lanes_of{fresh.lanes_at(bytes)}) {
    const byte_mask own = bytes & fresh.bytes_of(lane);
    if (!order_.knows(fresh.warp, lane, set, old, old.lanes_at(own))) found |= own;
  }
  return found;
}

// Takes out the bytes that the thread may touch because of what it has read, with no fence.
byte_mask race_finder::unobserved(const meeting& pair, byte_mask bytes) const {
  if (pair.plan.traits.is_coherent && order_.has_clocks()) bytes = unordered(pair.old, pair.fresh, bytes, observed);
  const access_traits own = pair.plan.traits, other = pair.old_traits;
  if (!other.is_strong && !other.is_volatile) return bytes;
  const bool is_volatile_look = own.writes ? !other.writes && (own.is_strong || own.is_volatile) : own.is_volatile;
  for (const record& read : pair.line) {
    const byte_mask both = read.bytes & bytes;
    const access_traits traits = context_.places.traits(read.place);
    if (both == 0 || !traits.is_strong || !traits.decides || read.block < launch_) continue;
    // A word that is polled is a flag, and no data, wherever else it is read.
    if (!traits.writes && is_volatile_look) bytes &= ~both;
    // A write precedes all that follows a read of its value. So the holder of the last ticket may reset the counter.
    if (!other.writes || &read < &pair.old) continue;
    if (read.block != pair.old.block && (traits.is_block_scoped || pair.old_traits.is_block_scoped)) continue;
    // Any one reader will do. Lanes take their turns at an atomic in order, so only the last has seen the others.
    const lane_mask readers = &read == &pair.old ? std::bit_floor(read.lanes) : read.lanes;
    record one = read;
    for (const unsigned lane : lanes_of{read.shape == record::lane_set ? readers : 1}) {
      if (read.shape == record::lane_set) one.lanes = lane_bit(lane);
      if ((bytes & both) != 0) bytes &= ~both | unordered(one, pair.fresh, bytes & both, seen);
    }
  }
  return bytes;
}

// Takes out the bytes to which two stores give the same value. Memory still holds the old one's.
byte_mask race_finder::changed(const meeting& pair, byte_mask bytes) const {
  if (pair.fresh.reads_own_store != 0 && pair.old_traits.is_store()) return 0;
  if (pair.stored.values == nullptr || (!pair.old_traits.is_store() && pair.old.reads_own_store == 0)) return bytes;
  for (byte_mask left = bytes; left != 0; left &= left - 1) {
    const unsigned i = std::countr_zero(left);
    if (pair.stored.values[i] == pair.stored.memory[i]) bytes &= ~bytes_from(i, 1);
  }
  return bytes;
}

conflict race_finder::describe(conflict::reason why, const meeting& pair, byte_mask bytes) const {
  conflict made = conflict::between(why, pair.old, pair.fresh, pair.address, bytes);
  made.is_shared = pair.plan.is_shared;
  made.flag = last_flag;
  // Where several lanes share the bytes, the report must name two that really are unordered.
  const byte_mask first = bytes & -bytes;
  const channel set = why == conflict::proxy ? pair.plan.is_shared ? proxied_shared : proxied_global : seen;
  for (const unsigned lane : lanes_of{pair.fresh.lanes_at(first)}) {
    for (const unsigned other : lanes_of{pair.old.lanes_at(first)}) {
      if (order_.knows(pair.fresh.warp, lane, set, pair.old, lane_bit(other))) continue;
      made.lane = lane;
      made.old_lane = other;
      made.is_released = order_.knows(pair.fresh.warp, lane, awaiting_block, pair.old, lane_bit(other)) ||
                         order_.knows(pair.fresh.warp, lane, awaiting_device, pair.old, lane_bit(other));
      return made;
    }
  }
  return made;
}

byte_mask race_finder::check_other_work(const meeting& pair) {
  const access_traits own = pair.plan.traits, other = pair.old_traits;
  if (earlier_.precedes_current(pair.old.block)) return can_stand_for(own, other) ? pair.fresh.bytes : 0;
  const byte_mask both = overlap(pair.old, other, pair.fresh, own, false);
  if (both == 0) return 0;
  if (!pair.plan.checks || (!own.writes && !other.writes)) return 0;
  if (are_both_strong(own, other) && !own.is_block_scoped && !other.is_block_scoped) return 0;
  const byte_mask racing = changed(pair, unobserved(pair, unordered(pair.old, pair.fresh, both, seen)));
  if (racing != 0) context_.reports->report(describe(conflict::streams, pair, racing));
  return own.is_store() && other.is_store() ? racing : 0;
}

// What can be wrong with two accesses although one happens before the other.
void race_finder::check_ordered(const meeting& pair, byte_mask bytes) {
  const access_traits own = pair.plan.traits, other = pair.old_traits;
  // The callers of cuda::memcpy_async are asked for no proxy fence.
  // Nor do compilers put one between cp.async and wgmma.
  const bool is_excused = own.is_in_toolkit || (own.is_product && other.is_copy && !context_.is_strict);
  if (own.is_bulk && !other.is_bulk && !is_excused && pair.plan.checks_proxy) {
    const byte_mask unfenced =
        unordered(pair.old, pair.fresh, bytes, pair.plan.is_shared ? proxied_shared : proxied_global);
    if (unfenced != 0) context_.reports->report(describe(conflict::proxy, pair, unfenced));
  }
  const auto is_other_thread = [&] {
    return !pair.old.is_of_warp(pair.fresh) || pair.old.lanes_at(bytes) != pair.fresh.lanes_at(bytes);
  };
  // A thread that overwrites what it has loaded gets the same value from any cache.
  if (own.is_non_coherent ||
      (other.is_non_coherent && (context_.is_strict || (!kernel_.is_toolkits && is_other_thread())))) {
    context_.reports->report(describe(conflict::non_coherent, pair, bytes));
  }
  if (locks_.is_held(pair.fresh.warp) && !order_.is_below_floor(pair.old, pair.fresh.warp) && is_other_thread()) {
    locks_.note_protected(describe(conflict::unlock, pair, bytes));
  }
}

byte_mask race_finder::check(const meeting& pair) {
  if (pair.old.block < launch_) return check_other_work(pair);
  const access_traits own = pair.plan.traits, other = pair.old_traits;
  const byte_mask both = overlap(pair.old, other, pair.fresh, own, pair.plan.is_shared);
  if (both == 0) return 0;
  const bool are_strong = are_both_strong(own, other);
  const bool are_in_scope = pair.old.block == pair.fresh.block || (!own.is_block_scoped && !other.is_block_scoped);
  if ((!own.writes && !other.writes) || (are_strong && are_in_scope)) {
    const bool follows = order_.is_below_floor(pair.old, pair.fresh.warp) || pair.old.has_lanes_of(pair.fresh);
    return follows && own.is_like(other) && pair.old.reads_own_store >= pair.fresh.reads_own_store ? both : 0;
  }

  const byte_mask apart = unordered(pair.old, pair.fresh, both, seen);
  const byte_mask racing = apart != 0 ? changed(pair, unobserved(pair, apart)) : 0;
  if (pair.plan.checks && racing != 0) {
    context_.reports->report(describe(are_strong ? conflict::scope : conflict::unordered, pair, racing));
  } else if (pair.plan.checks && apart != both) {
    check_ordered(pair, both & ~apart);
  }
  // A store leaves earlier reads in the history if it can, because a store of the same value would not race with it.
  if (!own.writes) return 0;
  if (own.is_bulk || !pair.plan.checks) return both;
  if (own.is_atomic) return own.is_like(other) ? both & ~apart : 0;
  if (apart == 0 && !can_stand_for(own, other)) return 0;
  if (!other.writes) return pair.line.size() > crowded && !other.is_non_coherent ? both & ~apart : 0;
  if (!other.is_store()) return both & ~apart;
  // Each store that stays has the value that memory holds. With no fence, one from another block stands for all.
  const byte_mask stays = apart & ~changed(pair, apart);
  if (pair.old.block == pair.fresh.block || kernel_.has_device_fences) return both & ~stays;
  return (both & ~stays) | (stays & std::exchange(pair.stored_elsewhere, pair.stored_elsewhere | stays));
}

}  // namespace warpmem::hazards
