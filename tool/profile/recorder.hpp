// The observer behind `warpmem explain`.
#pragma once

#include <functional>
#include <memory>

#include "executor/observer.hpp"
#include "profile/journal.hpp"
#include "profile/summary.hpp"
#include "support/gpu.hpp"
#include "support/protocol.hpp"

namespace warpmem::profile {

// What the recorder asks of the device, about the launch that is beginning or ending.
struct recorder_hooks {
  std::function<support::assembly()> assemble;  // the kernel's machine code
  std::function<l2_window()> window;
  std::function<std::uint32_t()> set_aside_bytes;
  array_finder array_at;
  std::function<void(const launch&)> report;
};

class recorder : public executor::observer {
 public:
  // What happens to the caches between launches.
  virtual void transfer(std::uint64_t address, std::uint64_t bytes, bool is_write) = 0;
  virtual void demote_persisting() = 0;
};

std::unique_ptr<recorder> make_recorder(settings chosen, const support::gpu& device, recorder_hooks hooks);

}  // namespace warpmem::profile
