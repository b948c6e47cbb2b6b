// What all the checks of a process share.
#pragma once

#include "hazards/allocation_shadow.hpp"
#include "hazards/checker.hpp"
#include "hazards/flags.hpp"

namespace warpmem::hazards {

class host_guard;
class reporter;

// Only `shadow_for_work`, `places`, `flags` and `reports` change during a launch, and any worker may use those.
struct context {
  context(const settings& chosen, runtime_link link);
  ~context();
  context(const context&) = delete;
  context& operator=(const context&) = delete;

  // Null for an address that is in no allocation.
  allocation_shadow* shadow_at(std::uint64_t address);
  // The same for the current work. `by` is its first access.
  allocation_shadow* shadow_for_work(std::uint64_t address, const record& by);
  void end_work();
  void release(std::uint64_t address);

  const bool is_strict;
  const runtime_link runtime;
  place_table places;
  stream_order streams;
  flag_table flags;  // those of device scope
  std::unique_ptr<reporter> reports;
  std::unique_ptr<host_guard> guard;
  std::uint64_t releases = 0;  // a kernel may free memory too

 private:
  std::mutex lock_;
  std::map<std::uint64_t, allocation_shadow> shadows_;
};

}  // namespace warpmem::hazards
