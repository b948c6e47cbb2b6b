// Finds a padding for a shared array, by trying each on the addresses that the array's accesses were seen to use.
#pragma once

#include <optional>

#include "profile/result.hpp"

namespace warpmem::rules {

struct padding {
  std::uint64_t row_bytes = 0, extra_bytes = 0;
  double excess_left = 0;  // the share of the array's needless wavefronts that stays
};

// Nothing if none saves half of them. `conflicted` is one of the launch's accesses to the array.
std::optional<padding> best_padding(const profile::access& conflicted, const profile::launch& launch);

}  // namespace warpmem::rules
