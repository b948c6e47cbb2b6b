// What is worked out once for each kernel, before its first launch.
#pragma once

#include "executor/observer.hpp"
#include "model/rewrite.hpp"
#include "profile/result.hpp"
#include "profile/timing_plan.hpp"
#include "support/protocol.hpp"

namespace warpmem::profile {

struct site_plan {
  model::rewrite rewrite;
  bool is_compiled = false;  // if not, the PTX is counted as it stands
  bool is_in_user_code = false;
  bool is_in_warpmem = false;    // both hold for library code that is inlined into the user's
  std::uint32_t copy_bytes = 0;  // a lane, if it is a cp.async
  bool bypasses_l1 = false;
  bool is_regrouped = false;    // it lies in one of model::function_rewrite::loops
  bool enters_loop = false;     // it comes just before such a loop
  bool counts_block = false;    // it is a code_block::counted_site
  bool starts_round = false;    // it is the first of one
  bool has_sunk_loads = false;  // it is the store of their model::rewrite::sunk_by
};

struct kernel_plan {
  std::vector<site_plan> sites;  // as in launch_info::sites
  std::vector<std::uint32_t> watched_sites;
  timing_plan timing;
  resources compiled;
  std::vector<std::string> remarks;
};

// `made` is the kernel as ptxas compiled it for the target of its PTX, or the reason why it did not.
kernel_plan plan_kernel(const executor::launch_info& launch, const support::assembly& made);

// Reads the messages of `ptxas -v`.
resources parse_resources(std::string_view messages);

}  // namespace warpmem::profile
