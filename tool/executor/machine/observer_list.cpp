#include "executor/machine/observer_list.hpp"

#include <algorithm>

namespace warpmem::executor {

observer_list::observer_list(std::span<observer* const> observers, const launch_info& launch) : all_(observers) {
  bool needs_every_block = false;
  for (observer* each : all_) {
    const launch_plan plan = each->begin_launch(launch);
    needs_every_block |= plan.sample_blocks == 0;
    sample_blocks_ = std::max(sample_blocks_, plan.sample_blocks);
    if (!plan.observe) continue;
    listening_.push_back(each);
    if (plan.listener != nullptr) listeners_.push_back(plan.listener);
    for (const std::uint32_t site : plan.watched_sites) {
      by_site_.resize(launch.sites.size());
      std::vector<observer*>& watching = by_site_.at(site);
      if (watching.empty() || watching.back() != each) watching.push_back(each);
    }
  }
  if (needs_every_block) sample_blocks_ = 0;
}

void observer_list::end_block(unsigned worker, std::uint64_t block) const {
  for (observer* each : listening_) each->end_block(worker, block);
}

void observer_list::end_launch(const launch_info& launch, const launch_outcome& outcome) const {
  for (observer* each : all_) each->end_launch(launch, outcome);
}

}  // namespace warpmem::executor
