// The observer behind `warpmem explain`.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "executor/observer.hpp"
#include "profile/result.hpp"

namespace warpmem::profile {

struct settings {
  std::string ptxas;                // its path; empty if there is none
  std::vector<std::string> only;    // record the kernels whose name contains any of these; all if there are none
  std::uint64_t launches = 0;       // record so many launches of each kernel; 0 for all
  std::uint64_t sample_blocks = 0;  // run so many blocks of a recorded launch; 0 for all
};

// Calls `report` as each recorded launch ends.
std::unique_ptr<executor::observer> make_recorder(settings chosen, std::function<void(launch)> report);

}  // namespace warpmem::profile
