// What the model of time needs to know of a kernel's text, worked out once.
#pragma once

#include "executor/observer.hpp"
#include "model/hierarchy.hpp"
#include "model/pipeline.hpp"

namespace warpmem::profile {

struct site_timing {
  std::uint32_t block = 0;  // in timing_plan::blocks
  float trips = 0;          // the round trips to memory that each execution starts
  model::priority rank = model::priority::normal;
  bool has_policy = false;      // a register gives the rank
  bool passes_l1 = false;       // a load that L1 does not serve
  bool fetches_line = false;    // .L2::128B or more
  bool is_ordered = false;      // volatile, or with a scope: it is meant to go to memory each time
  bool combines_lanes = false;  // an atomic that takes one turn for all the lanes with one address
  bool is_float = false;
  bool follows_load = false;      // with no store between, in its basic block
  bool copies_parameter = false;  // it stores a kernel's parameter in local memory
  model::line_use hint = model::line_use::prefetch;
};

// A basic block, and what one warp's pass through it costs.
struct code_block {
  std::uint32_t counted_site = 0;  // runs as often as the block
  double instructions = 0, cycles = 0, shuffles = 0;
  double copy_waits = 0;  // round trips of asynchronous copies
  bool has_matrix_product = false;
  bool is_predicated = false;  // ptxas has removed the branch around it, so the warps that skip it issue it too
};

struct timing_plan {
  struct trip_member {
    std::uint32_t site = 0;
    unsigned copies = 1;
  };
  struct trip {
    double each = 1;  // trips for an execution of the first member
    std::vector<trip_member> members;
  };

  std::vector<site_timing> sites;
  std::vector<code_block> blocks;
  std::vector<trip> trips;
  bool has_barrier = false;
};

// With no machine code, each PTX instruction counts as one.
timing_plan plan_timing(const executor::launch_info& launch, const model::pipeline& compiled);

}  // namespace warpmem::profile
