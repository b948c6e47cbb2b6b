// From the counts of instructions to the accesses that the source shows.
#pragma once

#include "profile/worker.hpp"

namespace warpmem::profile {

// Fills in the launch's accesses, removed instructions and totals.
void summarise(launch& result, const executor::launch_info& info, const kernel_plan& plan, const site_results& sites);

}  // namespace warpmem::profile
