#include "hazards/block_order.hpp"

#include <utility>

#include "support/failure.hpp"

namespace warpmem::hazards {
namespace {

// A clock's entry says that the accesses of a block, a warp, a thread or an mbarrier's copies below a time are in it.
std::uint64_t block_key(serial block) { return std::uint64_t{block} << 20; }
std::uint64_t warp_key(serial block, unsigned warp) { return block_key(block) + 32 + warp; }
std::uint64_t thread_key(serial block, unsigned warp, unsigned lane) {
  return block_key(block) + 1024 + warp * warp_size + lane;
}
std::uint64_t mbarrier_key(serial block, std::uint32_t address) { return block_key(block) + 2048 + address; }

// Those of `lanes` whose access the clock does not hold.
lane_mask missing_from(const vector_clock& clock, const record& old, lane_mask lanes) {
  if (clock.is_empty() || lanes == 0) return lanes;
  if (old.time < clock.at(block_key(old.block))) return 0;
  if (old.shape == record::copy) return old.time < clock.at(mbarrier_key(old.block, old.lanes)) ? 0 : lanes;
  if (old.time < clock.at(warp_key(old.block, old.warp))) return 0;
  for (const unsigned lane : lanes_of{lanes}) {
    if (old.time < clock.at(thread_key(old.block, old.warp, lane))) lanes &= ~(lane_mask{1} << lane);
  }
  return lanes;
}

}  // namespace

void block_order::start(serial block, std::uint32_t threads) {
  if (has_clocks_) {
    warps_.clear();
    common_ = {};
    barriers_ = {};
    mbarriers_.clear();
  }
  block_ = block;
  now_ = floor_ = 0;
  has_clocks_ = false;
  warps_.resize((threads + warp_size - 1) / warp_size);
  for (warp_order& each : warps_) {
    each.lanes = threads >= warp_size ? ~lane_mask{0} : (lane_mask{1} << threads) - 1;
    each.time = each.floor = 0;
    each.has_met_in_part = false;
    threads -= warp_size;
  }
}

bool block_order::knows(unsigned warp, unsigned lane, channel set, const record& old, lane_mask old_lanes) const {
  const warp_order& own = warps_[warp];
  if (set == seen && is_below_floor(old, warp)) return true;
  lane_mask left = old_lanes;
  if (old.block == block_ && old.warp == warp && old.shape != record::copy) {
    const bool has_own_access =
        set == seen || (set >= released_block && old.time < own.fenced_at[set - released_block][lane]);
    if (has_own_access) left &= ~(lane_mask{1} << lane);
    for (const unsigned other : lanes_of{set == seen && own.has_met_in_part ? left : 0}) {
      if (old.time < own.met[lane][other]) left &= ~(lane_mask{1} << other);
    }
  }
  if (!has_clocks_) return left == 0;
  left = missing_from(own.common[set], old, missing_from(common_[set], old, left));
  return ((own.with_own >> lane & 1) != 0 ? missing_from(own.own[lane][set], old, left) : left) == 0;
}

bool block_order::warp_knows(unsigned warp, channel set, const record& old, lane_mask old_lanes) const {
  return missing_from(warps_[warp].common[set], old, missing_from(common_[set], old, old_lanes)) == 0;
}

std::uint32_t block_order::tick(warp_order& ticking) {
  if (++now_ == UINT32_MAX) throw support::failure("the checks cannot follow a block that synchronises 2^32 times");
  return ticking.time = now_;
}

knowledge& block_order::own_of(warp_order& of, unsigned lane) {
  has_clocks_ = true;
  of.own.resize(warp_size);
  of.with_own |= lane_mask{1} << lane;
  return of.own[lane];
}

void block_order::learn(unsigned warp, lane_mask lanes, const knowledge& news) {
  warp_order& own = warps_[warp];
  has_clocks_ = true;
  if (lanes == own.lanes) return own.common.join(news);
  for (const unsigned lane : lanes_of{lanes}) own_of(own, lane).join(news);
}

vector_clock block_order::set_of(unsigned warp, unsigned lane, channel set) const {
  const warp_order& own = warps_[warp];
  vector_clock all = common_[set];
  all.join(own.common[set]);
  if ((own.with_own >> lane & 1) != 0) all.join(own.own[lane][set]);
  if (set >= released_block) all.raise(thread_key(block_, warp, lane), own.fenced_at[set - released_block][lane]);
  return all;
}

vector_clock block_order::past_of(unsigned warp, unsigned lane) const {
  const warp_order& own = warps_[warp];
  // The block's own entries go together first, so that the large clock is changed only once.
  vector_clock near;
  near.raise(block_key(block_), floor_);
  if (own.floor > floor_) near.raise(warp_key(block_, warp), own.floor);
  for (const unsigned other : lanes_of{own.has_met_in_part ? own.lanes : 0}) {
    near.raise(thread_key(block_, warp, other), own.met[lane][other]);
  }
  vector_clock all = set_of(warp, lane, seen);
  all.join(near);
  return all;
}

knowledge block_order::gather(unsigned warp, lane_mask lanes) const {
  const warp_order& own = warps_[warp];
  knowledge all;
  for (const unsigned lane : lanes_of{lanes & own.with_own}) all.join(own.own[lane]);
  for (unsigned i = 0; own.has_fenced && i < fenced_channels; ++i) {
    const lane_times& times = own.fenced_at[i];
    std::uint32_t least = lanes == own.lanes ? UINT32_MAX : 0;
    for (const unsigned lane : lanes_of{lanes}) least = std::min(least, times[lane]);
    all[released_block + i].raise(warp_key(block_, warp), least);
    for (const unsigned lane : lanes_of{lanes}) {
      if (times[lane] > least) all[released_block + i].raise(thread_key(block_, warp, lane), times[lane]);
    }
  }
  return all;
}

void block_order::meet(unsigned warp, lane_mask members) {
  warp_order& own = warps_[warp];
  if ((members & own.lanes) != own.lanes) return meet_in_part(warp, members & own.lanes);
  own.floor = tick(own);
  own.has_met_in_part = false;
  if (own.with_own == 0 && !own.has_fenced) return;
  own.common.join(gather(warp, own.lanes));
  for (const unsigned lane : lanes_of{own.with_own}) own.own[lane] = {};
  own.with_own = 0;
  own.has_fenced = false;
  own.fenced_at = {};
}

void block_order::meet_in_part(unsigned warp, lane_mask members) {
  warp_order& own = warps_[warp];
  if (!std::exchange(own.has_met_in_part, true)) own.met.assign(warp_size, {});
  tick(own);
  lane_times floors{};
  for (const unsigned lane : lanes_of{members}) {
    for (unsigned i = 0; i < warp_size; ++i) floors[i] = std::max(floors[i], own.met[lane][i]);
  }
  for (const unsigned lane : lanes_of{members}) floors[lane] = now_;
  for (const unsigned lane : lanes_of{members}) own.met[lane] = floors;
  if ((own.with_own & members) != 0 || own.has_fenced) learn(warp, members, gather(warp, members));
}

void block_order::reach_barrier(unsigned warp, unsigned number, bool waits) {
  barrier& reached = barriers_[number];
  meet(warp, ~lane_mask{0});
  has_clocks_ = reached.is_counted = true;
  reached.gathered.join(warps_[warp].common);
  reached.gathered[seen].raise(warp_key(block_, warp), now_);
  if (waits) reached.waiting |= 1U << warp;
}

bool block_order::open_barrier(unsigned number) {
  barrier& opened = barriers_[number];
  const bool is_whole = !opened.is_counted || std::cmp_equal(std::popcount(opened.waiting), warps_.size());
  for (const unsigned warp : lanes_of{is_whole ? 0 : opened.waiting}) warps_[warp].common.join(opened.gathered);
  if (opened.is_counted) opened = {};
  if (!is_whole) return false;
  // Threads that have exited count, since the barrier has waited for that.
  for (unsigned warp = 0; warp < warps_.size(); ++warp) {
    meet(warp, ~lane_mask{0});
    if (has_clocks_) common_.join(std::exchange(warps_[warp].common, {}));
  }
  floor_ = now_;
  for (warp_order& each : warps_) each.time = now_;
  return true;
}

void block_order::fence(unsigned warp, lane_mask lanes, const site_facts& how) {
  warp_order& own = warps_[warp];
  const bool is_device_wide = !how.traits.is_block_scoped;
  const std::array<bool, fenced_channels> is_fenced{how.releases, how.releases && is_device_wide,
                                                    how.fences_shared_proxy, how.fences_global_proxy};
  const auto apply = [&](unsigned lane, knowledge& into) {
    if (how.acquires) into[seen].join(set_of(warp, lane, awaiting_block));
    if (how.acquires && is_device_wide) into[seen].join(set_of(warp, lane, awaiting_device));
    const vector_clock past = past_of(warp, lane);
    for (unsigned i = 0; i < fenced_channels; ++i) {
      if (is_fenced[i]) into[released_block + i] = past;
    }
  };
  has_clocks_ = own.has_fenced = true;
  tick(own);
  const bool is_uniform = lanes == own.lanes && own.with_own == 0 && !own.has_met_in_part;
  // A set that others' fences filled before a barrier is within `past`, so nothing is lost by replacing it.
  if (is_uniform) apply(0, own.common);
  for (const unsigned lane : lanes_of{lanes}) {
    if (!is_uniform) apply(lane, own_of(own, lane));
    for (unsigned i = 0; i < fenced_channels; ++i) {
      if (is_fenced[i]) own.fenced_at[i][lane] = now_;
    }
  }
}

void block_order::arrive(unsigned warp, unsigned lane, std::uint32_t mbarrier, bool releases) {
  knowledge& arrived = mbarriers_[mbarrier].arrived;
  for (unsigned set = observed; set < channel_count; ++set)
    arrived[set].join(set_of(warp, lane, static_cast<channel>(set)));
  arrived[seen].join(send(warp, lane, releases, released_block).accesses);
  has_clocks_ = true;
}

std::uint32_t block_order::signal(std::uint32_t mbarrier) {
  has_clocks_ = true;
  mbarriers_[mbarrier].arrived[seen].raise(mbarrier_key(block_, mbarrier), ++now_);
  return now_ - 1;
}

void block_order::end_phase(std::uint32_t mbarrier) {
  mbarrier_state& state = mbarriers_[mbarrier];
  state.completed = state.arrived;
  has_clocks_ = true;
}

void block_order::pass(unsigned warp, lane_mask lanes, std::uint32_t mbarrier, bool acquires) {
  knowledge news = mbarriers_[mbarrier].completed;
  if (!acquires) news[awaiting_block].join(std::exchange(news[seen], {}));
  learn(warp, lanes, news);
}

message block_order::send(unsigned warp, unsigned lane, bool releases, channel fenced) {
  message made{releases ? past_of(warp, lane) : set_of(warp, lane, fenced), set_of(warp, lane, proxied_shared),
               set_of(warp, lane, proxied_global)};
  if (releases) made.accesses.raise(thread_key(block_, warp, lane), tick(warps_[warp]));
  return made;
}

void block_order::receive(unsigned warp, lane_mask lanes, const message& news, channel into, bool is_observed) {
  knowledge learnt;
  learnt[into] = news.accesses;
  if (is_observed && into != seen) learnt[observed] = news.accesses;
  learnt[proxied_shared] = news.proxied_shared;
  learnt[proxied_global] = news.proxied_global;
  learn(warp, lanes, learnt);
}

}  // namespace warpmem::hazards
