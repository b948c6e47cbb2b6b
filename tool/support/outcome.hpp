// How a run of the user's program went, apart from its memory traffic.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "support/protocol.hpp"

namespace warpmem::support {

struct run_outcome {
  struct stopped_process {
    int status = 0;
    std::string report;
    bool is_child = false;  // of the program, whose own status then does not show it
    bool is_assertion = false;

    // Death tests raise assertions in children on purpose.
    [[nodiscard]] bool fails_check() const { return status == exit_status::fault && !(is_child && is_assertion); }
  };

  int status = 0;     // the program's
  int interrupt = 0;  // the signal that ended the run early, or 0
  bool has_accepted_launch = false;
  bool has_launched = false;
  bool calls_runtime = false;  // the program itself does, and not just some child
  std::vector<stopped_process> stops;
  std::vector<std::string> bad_reads;  // the reports of those that a kernel went on after
  bool was_cut_short = false;          // by --stop-after
  bool is_checked = false;             // by `warpmem check`
  std::vector<hazard> hazards;
  std::size_t silenced_hazards = 0;
  std::map<refused_launch, std::uint64_t> refusals;  // and how often
};

inline bool has_failed_check(const run_outcome& outcome) {
  return outcome.is_checked &&
         (!outcome.hazards.empty() || std::ranges::any_of(outcome.stops, &run_outcome::stopped_process::fails_check));
}

}  // namespace warpmem::support
