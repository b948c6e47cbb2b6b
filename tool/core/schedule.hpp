// When work runs. The device's work runs as soon as all that it follows has ended, which is at once unless that
// includes a host function. Host functions run one at a time on another thread, since one may wait for its caller.
#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace warpmem::core {

using work = std::function<void()>;

// Stands for a step that may not have ended. Null stands for one that has.
struct job;
using ticket = std::shared_ptr<job>;

struct step {
  work run;
  bool is_host_function = false;
  // For an event's record or wait, which take effect when they are issued: the event's latest record.
  std::shared_ptr<ticket> records{}, awaits{};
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
