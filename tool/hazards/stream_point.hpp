// What the runtime keeps for the checks in each stream and event, and tells them of each piece of work.
#pragma once

#include <string>
#include <vector>

#include "hazards/vector_clock.hpp"

namespace warpmem::hazards {

// A place in the order of the device's work. A timeline is a chain of work, each piece after the one before.
struct stream_point {
  vector_clock done;  // the last tick of each timeline that has ended by then
  std::uint32_t timeline = 0;
  std::uint32_t tick = 0;  // 0 before any work

  void follow(const stream_point& other) {
    done.join(other.done);
    timeline = other.timeline;
    tick = other.tick;
  }
};

struct work_origin {
  std::string stream;  // "the default stream"
  bool is_in_graph = false;
  bool is_host = false;        // in no stream
  std::vector<void*> stack{};  // of the call that issued it
};

}  // namespace warpmem::hazards
