// The observers of one launch. Each hears what its own plan asks for, whatever the others ask.
#pragma once

#include "executor/observer.hpp"

namespace warpmem::executor {

class observer_list {
 public:
  // Begins the launch for each.
  observer_list(std::span<observer* const> observers, const launch_info& launch);

  [[nodiscard]] bool wants_accesses() const { return !listening_.empty(); }
  [[nodiscard]] bool watches_sites() const { return !by_site_.empty(); }
  // The largest sample that any asks for, or 0 if one of them needs every block.
  [[nodiscard]] std::uint64_t sample_blocks() const { return sample_blocks_; }

  [[nodiscard]] const std::vector<execution_listener*>& listeners() const { return listeners_; }

  void access(const memory_event& event) const {
    for (observer* each : listening_) each->access(event);
  }
  void hint(const hint_event& event) const {
    for (observer* each : listening_) each->hint(event);
  }
  // Only if watches_sites().
  void executed(unsigned worker, std::uint32_t site, lane_mask active) const {
    for (observer* each : by_site_[site]) each->executed(worker, site, active);
  }
  void end_block(unsigned worker, std::uint64_t block) const;
  void end_launch(const launch_info& launch, const launch_outcome& outcome) const;

 private:
  std::span<observer* const> all_;
  std::vector<observer*> listening_;
  std::vector<execution_listener*> listeners_;
  std::vector<std::vector<observer*>> by_site_;
  std::uint64_t sample_blocks_ = 0;
};

}  // namespace warpmem::executor
