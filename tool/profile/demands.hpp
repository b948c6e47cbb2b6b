// Puts together what the trace, the caches and the kernel's text say of a launch, as a demand for each instruction.
#pragma once

#include "profile/replay.hpp"
#include "profile/worker.hpp"

namespace warpmem::profile {

struct launch_counts {
  site_results sites;
  std::vector<std::uint64_t> passes;  // through each of timing_plan::blocks
  replayed caches;
};

// Fills in each site's `asked`, and the launch's `timing` but for its prediction. Both cover the blocks that ran.
void find_demands(launch& result, launch_counts& counts, const kernel_plan& plan, const model::card& gpu);

// Scales the demands of a summarised launch to its whole grid, and predicts its time.
void predict_time(launch& result, const model::card& gpu);

}  // namespace warpmem::profile
