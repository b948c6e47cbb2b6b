// What the runtime keeps for the checks in each stream and event, and tells them of each piece of work.
#pragma once

#include <string>
#include <vector>

#include "hazards/vector_clock.hpp"

namespace warpmem::hazards {

// A place in the order of the device's work. A timeline is a chain of work, each piece after the one before.
struct stream_point {
  // The last tick of each other timeline that has ended by then. So a stream that waits for none allocates nothing.
  vector_clock others;
  std::uint32_t timeline = 0;
  std::uint32_t tick = 0;  // 0 before any work

  [[nodiscard]] bool covers(std::uint32_t some_timeline, std::uint32_t some_tick) const {
    return (some_timeline == timeline && some_tick <= tick) || some_tick <= others.at(some_timeline);
  }
  void join(const stream_point& other) {
    others.join(other.others);
    if (!covers(other.timeline, other.tick)) others.raise(other.timeline, other.tick);
  }
  // Joins it, and goes on with its timeline.
  void follow(stream_point other) {
    other.join(*this);
    *this = std::move(other);
  }
};

struct work_origin {
  std::string stream;  // "the default stream"
  bool is_in_graph = false;
  bool is_host = false;        // in no stream
  std::vector<void*> stack{};  // of the call that issued it
  auto operator<=>(const work_origin&) const = default;
};

}  // namespace warpmem::hazards
