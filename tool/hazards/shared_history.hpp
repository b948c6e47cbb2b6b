// The history of one block's shared memory since its last barrier.
//
// Between two barriers most kernels only read a variable, or only update it with atomics. Such accesses are just
// logged, and enter the history only if another kind comes near them.
#pragma once

#include "hazards/record.hpp"

namespace warpmem::hazards {

class shared_history {
 public:
  struct logged_access {
    logged_access() {}  // or else the log would clear it first
    place_id place;
    std::uint32_t warp, time, width;
    lane_mask active;
    std::array<std::uint32_t, warp_size> addresses;
  };

  explicit shared_history(std::size_t bytes)
      : lines_(bytes / line_bytes + 1), zone_shift_(std::max(6, static_cast<int>(std::bit_width(bytes / 64)))) {}
  ~shared_history() {
    for (line_history& each : lines_) each.release();
    budget::give_back(log_.capacity() * sizeof(logged_access));
  }
  shared_history(const shared_history&) = delete;
  shared_history& operator=(const shared_history&) = delete;

  void forget_all() {
    ++stamp_;
    log_.clear();
    touched_ = {};
    logged_ = 0;
  }
  [[nodiscard]] std::uint32_t stamp() const { return stamp_; }
  line_history& line(std::uint64_t address) { return lines_[address / line_bytes]; }

  // Notes an access to the bytes from `first` to `last`. Returns where to log it, or null if it must be checked now.
  // Calls `enter(logged_access)` for those that can wait no longer.
  template <class Enter>
  logged_access* admit(access_class kind, std::uint32_t first, std::uint32_t last, Enter enter) {
    const std::uint64_t zones = bytes_from(first >> zone_shift_, (last >> zone_shift_) - (first >> zone_shift_) + 1);
    const auto of = [&](access_class some) -> std::uint64_t& { return touched_[static_cast<int>(some)]; };
    const std::uint64_t rivals =
        of(access_class::other) | of(kind == access_class::read ? access_class::atomic : access_class::read);
    const bool may_wait = kind != access_class::other && (zones & rivals) == 0;
    of(kind) |= zones;
    if (may_wait ? log_.size() == max_logged : (zones & logged_) != 0) {
      for (const logged_access& each : log_) enter(each);
      log_.clear();
      logged_ = 0;
    }
    if (!may_wait) return nullptr;
    logged_ |= zones;
    if (log_.size() == log_.capacity()) grow_log();
    return &log_.emplace_back();
  }

 private:
  static constexpr std::size_t max_logged = 4096;

  void grow_log() {
    const std::size_t more = std::max<std::size_t>(log_.capacity(), 16);
    budget::take(more * sizeof(logged_access));
    log_.reserve(log_.capacity() + more);
  }

  zeroed_array<line_history> lines_;
  unsigned zone_shift_;  // the memory is 64 zones at most
  std::uint32_t stamp_ = 0;
  std::vector<logged_access> log_;
  std::array<std::uint64_t, 3> touched_{};  // the zones, by access_class
  std::uint64_t logged_ = 0;
};

}  // namespace warpmem::hazards
