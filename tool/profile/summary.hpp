// From the counts of instructions to the accesses that the source shows.
#pragma once

#include <functional>

#include "profile/worker.hpp"

namespace warpmem::profile {

// The allocation that holds a device address.
using array_finder = std::function<array_extent(std::uint64_t)>;

// Fills in the launch's accesses, removed instructions and totals.
void summarise(launch& result, const executor::launch_info& info, const kernel_plan& plan, const site_results& sites,
               const array_finder& array_at);

}  // namespace warpmem::profile
