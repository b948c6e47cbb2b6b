// What each line of PTX takes in the machine code: issue slots, cycles, and round trips to memory.
//
// ptxas writes into each instruction how long to stall after it and which earlier results it waits for. That says
// which loads are in flight together, which is what bounds a kernel with too few of them.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "sass/line_table.hpp"

namespace warpmem::model {

// Of all the copies that ptxas made of a line.
struct compiled_line {
  unsigned instructions = 0;
  unsigned cycles = 0;  // that a lone warp takes, but for its trips to global memory
  bool branches = false;
  bool combines_lanes = false;  // ptxas has one lane make an atomic for the warp
};

// Loads of global or local memory that a warp waits for at once.
struct round_trip {
  struct member {
    std::uint32_t ptx_line = 0;
    unsigned copies = 0;  // in this trip
    unsigned copies_in_block = 0;
  };
  std::vector<member> members;
};

struct pipeline {
  std::map<std::uint32_t, compiled_line> lines;
  // A line is only in the trips of the basic block that has the most copies of it, where an unrolled loop spends its
  // time.
  std::vector<round_trip> trips;
};

pipeline read_pipeline(std::span<const sass::machine_instruction> code);

}  // namespace warpmem::model
