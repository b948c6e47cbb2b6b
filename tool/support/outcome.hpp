// How a run of the user's program went, apart from its memory traffic.
#pragma once

#include <map>
#include <vector>

#include "support/protocol.hpp"

namespace warpmem::support {

struct run_outcome {
  struct stopped_process {
    int status = 0;
    std::string report;
    bool is_child = false;  // of the program, whose own status then does not show it
  };

  int status = 0;     // the program's
  int interrupt = 0;  // the signal that ended the run early, or 0
  bool has_accepted_launch = false;
  bool has_launched = false;
  bool calls_runtime = false;  // the program itself does, and not just some child
  std::vector<stopped_process> stops;
  std::map<refused_launch, std::uint64_t> refusals;  // and how often
};

}  // namespace warpmem::support
