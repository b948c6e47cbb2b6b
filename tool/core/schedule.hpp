// When work runs. The device's work runs as soon as all that it follows has ended, which is at once unless that
// includes a host function. Host functions run one at a time on another thread, since one may wait for its caller.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hazards/stream_point.hpp"

namespace warpmem::core {

using work = std::function<void()>;

// Stands for a step that may not have ended. Null stands for one that has.
struct job;
using ticket = std::shared_ptr<job>;

// An event's latest record.
struct event_record {
  ticket reached;
  hazards::stream_point point;  // for the checks
};

struct step {
  work run;
  bool is_host_function = false;
  // For an event's record or wait, which take effect when they are issued.
  std::shared_ptr<event_record> records{}, awaits{};
  // In a graph: the earlier steps that it depends on. They all run in order, so only the checks care.
  std::vector<std::size_t> follows{};
};

ticket schedule(step what, std::vector<ticket> after);

bool has_ended(const ticket& awaited);
bool is_idle();
bool is_in_host_function();

// These let go of the device's lock while they wait, so other threads may destroy any stream or event meanwhile.
void wait_for(const std::vector<ticket>& awaited);
void wait_for_all();
// Waits a moment for a host function that has just become ready.
void give_head_start(const ticket& host_function);

}  // namespace warpmem::core
