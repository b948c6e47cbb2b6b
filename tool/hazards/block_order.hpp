// Happens-before, as the threads of one block know it.
//
// The block has one clock, which ticks whenever any of its threads synchronises, and an access is stamped with its
// warp's latest tick. Barriers and warp operations only raise floors: all that is stamped below one is ordered. Vector
// clocks appear only with fences, mbarriers and barriers for part of a block, and are kept once for the block or the
// warp wherever its threads know the same.
#pragma once

#include <unordered_map>

#include "hazards/kernel_facts.hpp"
#include "hazards/record.hpp"

namespace warpmem::hazards {

// Sets of earlier accesses that a thread keeps.
enum channel : std::uint8_t {
  seen,             // they happen before its next access
  observed,         // they were released to a flag that it has read, with or without a fence
  awaiting_block,   // they become seen at its next fence
  awaiting_device,  // likewise, if that is a device-wide one
  released_block,   // a fence is behind them, so its next strong write hands them on within the block
  released_device,
  proxied_shared,  // a proxy fence is behind them
  proxied_global,
  channel_count,
};

struct knowledge : std::array<vector_clock, channel_count> {
  void join(const knowledge& other) {
    for (unsigned i = 0; i < channel_count; ++i) (*this)[i].join(other[i]);
  }
};

// What a strong write hands to those who read it.
struct message {
  vector_clock accesses, proxied_shared, proxied_global;
};

class block_order {
 public:
  void start(serial block, std::uint32_t threads);

  [[nodiscard]] serial block() const { return block_; }
  [[nodiscard]] std::uint32_t time_of(unsigned warp) const { return warps_[warp].time; }
  [[nodiscard]] bool has_clocks() const { return has_clocks_; }

  // Whether floors alone put `old` before every lane of a warp.
  [[nodiscard]] bool is_below_floor(const record& old, unsigned warp) const {
    return old.block == block_ &&
           (old.time < floor_ || (old.warp == warp && old.shape != record::copy && old.time < warps_[warp].floor));
  }
  // Whether a thread has the access that some lanes made in `old` in that set.
  [[nodiscard]] bool knows(unsigned warp, unsigned lane, channel set, const record& old, lane_mask old_lanes) const;

  // The same for all the lanes of a warp, as far as what they have in common shows.
  [[nodiscard]] bool warp_knows(unsigned warp, channel set, const record& old, lane_mask old_lanes) const;
  // The lanes of a warp that may know more than that.
  [[nodiscard]] lane_mask lanes_apart(unsigned warp) const { return warps_[warp].with_own; }

  void meet(unsigned warp, lane_mask members);
  // Only for a barrier that has a number of threads.
  void reach_barrier(unsigned warp, unsigned number, bool waits);
  // Returns whether all the block's threads took part.
  bool open_barrier(unsigned number);
  void fence(unsigned warp, lane_mask lanes, const site_facts& how);

  void reset_mbarrier(std::uint32_t address) { mbarriers_.erase(address); }
  void arrive(unsigned warp, unsigned lane, std::uint32_t mbarrier, bool releases);
  // A copy signals an mbarrier. Returns the stamp for its accesses.
  std::uint32_t signal(std::uint32_t mbarrier);
  void end_phase(std::uint32_t mbarrier);
  void pass(unsigned warp, lane_mask lanes, std::uint32_t mbarrier, bool acquires);

  // What a thread's strong write hands on: all that precedes it if it releases, and else what it has fenced.
  message send(unsigned warp, unsigned lane, bool releases, channel fenced);
  void receive(unsigned warp, lane_mask lanes, const message& news, channel into, bool is_observed);

 private:
  static constexpr unsigned fenced_channels = channel_count - released_block;
  using lane_times = std::array<std::uint32_t, warp_size>;

  struct warp_order {
    lane_mask lanes = 0;  // that exist
    std::uint32_t time = 0, floor = 0;
    knowledge common;
    lane_mask with_own = 0;
    std::vector<knowledge> own;  // by lane, beyond `common`
    bool has_met_in_part = false;
    std::vector<lane_times> met;  // by lane: its floor for each other lane
    // When each lane last fenced. That puts its own accesses in a set without touching a vector clock.
    bool has_fenced = false;
    std::array<lane_times, fenced_channels> fenced_at{};
  };
  struct barrier {
    knowledge gathered;
    std::uint32_t waiting = 0;  // a mask of warps
    bool is_counted = false;
  };
  struct mbarrier_state {
    knowledge arrived, completed;
  };

  std::uint32_t tick(warp_order& ticking);
  knowledge& own_of(warp_order& of, unsigned lane);
  void learn(unsigned warp, lane_mask lanes, const knowledge& news);
  [[nodiscard]] vector_clock set_of(unsigned warp, unsigned lane, channel set) const;
  // All that a thread has seen, apart from its own accesses.
  [[nodiscard]] vector_clock past_of(unsigned warp, unsigned lane) const;
  // What some lanes keep apart from their warp.
  [[nodiscard]] knowledge gather(unsigned warp, lane_mask lanes) const;
  void meet_in_part(unsigned warp, lane_mask members);

  serial block_ = 0;
  std::uint32_t now_ = 0, floor_ = 0;
  bool has_clocks_ = false;
  knowledge common_;
  std::vector<warp_order> warps_;
  std::array<barrier, 16> barriers_;
  std::unordered_map<std::uint32_t, mbarrier_state> mbarriers_;
};

}  // namespace warpmem::hazards
