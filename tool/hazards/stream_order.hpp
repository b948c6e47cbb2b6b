// The order among launches, copies and the host.
#pragma once

#include <deque>
#include <set>

#include "executor/observer.hpp"
#include "hazards/stream_point.hpp"

namespace warpmem::hazards {

// Blocks are numbered through all the launches of a process, from 1. A copy or the like takes one number.
using serial = std::uint32_t;

struct work {
  serial first = 0, count = 0;
  stream_point point;
  const work_origin* origin = nullptr;
  // Of work that is no launch: "a copy", and what it does if that is no read or write.
  const char *name = "", *action = nullptr;
  const ptx::function* kernel = nullptr;
  executor::extent grid{}, block{};
};

class stream_order {
 public:
  // The point of a new piece of work that follows `before`, and all that the host has waited for.
  stream_point add(stream_point before);
  void wait_for(const stream_point& awaited);
  void wait_for_all() { wait_for(issued_); }

  // The work at `point` is about to run. number() then gives its parts their serials.
  void begin(const stream_point& point, work_origin origin);
  work& number(std::uint64_t parts);
  [[nodiscard]] const stream_point& running() const { return running_; }
  [[nodiscard]] const work& current() const { return pending_.back(); }

  // The host has waited for everything below this, so nothing can race with it any more.
  [[nodiscard]] serial first_pending() const { return pending_.empty() ? next_ : pending_.front().first; }
  // Null below first_pending().
  [[nodiscard]] const work* find(serial part) const;
  [[nodiscard]] bool is_pending(std::uint32_t timeline, std::uint32_t tick) const {
    return !host_.covers(timeline, tick);
  }
  [[nodiscard]] bool is_pending(serial part) const;
  [[nodiscard]] bool precedes_current(std::uint32_t timeline, std::uint32_t tick) const {
    return running_.covers(timeline, tick) || !is_pending(timeline, tick);
  }
  [[nodiscard]] bool precedes_current(serial part) const;

 private:
  std::vector<std::uint32_t> last_ticks_;  // by timeline
  stream_point issued_, host_;
  std::deque<work> pending_;
  serial next_ = 1;
  stream_point running_;
  std::set<work_origin> origins_;
  const work_origin* running_origin_ = nullptr;
};

// Answers stream_order::precedes_current for records, of which most in a row are of one piece of work.
class work_filter {
 public:
  // `current` stands in for the running work.
  work_filter(const stream_order& order, const stream_point& current) : order_(order), current_(current) {}
  explicit work_filter(const stream_order& order) : work_filter(order, order.running()) {}

  bool precedes_current(serial part) {
    if (part - first_ >= count_) look_up(part);
    return precedes_;
  }

 private:
  void look_up(serial part);

  const stream_order& order_;
  const stream_point& current_;
  serial first_ = 0, count_ = 0;
  bool precedes_ = false;
};

}  // namespace warpmem::hazards
