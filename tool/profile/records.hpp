// Finds the instructions that access one struct, or one round of a row, wherever in the source they stand.
#pragma once

#include "profile/worker.hpp"

namespace warpmem::profile {

// The spacing of the requests that make up most of the cost.
model::spacing usual_spacing(const observations& seen);

struct found_record {
  std::size_t number = 0;  // the same for the instructions of one record
  std::uint32_t bytes = 0, instructions = 0;
};

// Has an entry for each instruction that accessed global memory lane by lane.
std::map<site_key, found_record> find_records(const site_results& results);

}  // namespace warpmem::profile
