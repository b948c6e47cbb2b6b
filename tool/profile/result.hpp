// What a launch did to memory, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/request.hpp"
#include "model/spacing.hpp"
#include "model/time.hpp"

namespace warpmem::profile {

enum class memory_space : std::uint8_t { global, shared, local, constant };

// The copies have two sides: a load and a store, each in its own space.
enum class operation : std::uint8_t {
  load,
  store,
  atomic,
  texture,
  async_load,
  async_store,
  bulk_load,
  bulk_store,
  spill_load,
  spill_store,
};

struct location {
  std::string file;
  std::uint32_t line = 0;  // 0 if unknown
  std::uint32_t column = 0;
  auto operator<=>(const location&) const = default;
};

struct counts {
  std::uint64_t requests = 0;
  std::uint64_t lanes = 0;
  std::uint64_t cost = 0;  // sectors (global, local), wavefronts (shared) or distinct addresses (constant)
  std::uint64_t ideal = 0;

  void add(const counts& other, std::uint64_t times = 1) {
    requests += times * other.requests;
    lanes += times * other.lanes;
    cost += times * other.cost;
    ideal += times * other.ideal;
  }
  [[nodiscard]] std::uint64_t excess() const { return cost - ideal; }
  [[nodiscard]] double ratio() const { return ideal == 0 ? 1 : static_cast<double>(cost) / ideal; }
  [[nodiscard]] double each(std::uint64_t total) const {
    return requests == 0 ? 0 : static_cast<double>(total) / requests;
  }
};

// One PTX instruction that ran.
struct instruction {
  location at;
  std::uint32_t ptx_line = 0;
  std::string text;
  std::vector<std::uint32_t> widths;  // of the machine instructions that it became; none if ptxas removed it
  counts traffic;
  std::uint64_t distinct_sectors = 0;
};

// The bytes that one thread accesses side by side in global memory, on whichever lines: a struct, or one round of a
// loop.
struct record {
  std::uint32_t bytes = 0;
  std::uint32_t instructions = 0;
  std::uint32_t own_instructions = 0;  // those that belong to this access
};

// The allocation or shared variable that an access first touched.
struct array_extent {
  std::uint64_t address = 0, bytes = 0;  // both 0 if unknown
  bool is_on_host = false;
};

// The instructions of one place in the source that do the same thing, such as the copies of an unrolled load.
struct access {
  location at;                         // in the user's code, where there is any
  std::vector<location> inlined_into;  // the calls around `at`, innermost first
  bool is_in_warpmem = false;          // warpmem's own code makes it, wherever `at` is
  memory_space space = memory_space::global;
  operation kind = operation::load;
  std::uint32_t width = 0;  // bytes a lane, in the machine code
  counts traffic;
  std::uint64_t distinct_sectors = 0;  // global memory only
  std::string doubt;                   // why the figures are estimates; empty if they are not

  model::spacing spacing;
  record neighbours;
  bool walks = false;            // each thread goes on from where it stopped the last time
  std::uint64_t straddling = 0;  // requests that cost a sector more for their alignment
  model::request worst;          // moved toward address 0 by a multiple of 128 bytes
  std::int64_t worst_shift = 0;  // added to its addresses, it gives offsets in `array`
  array_extent array;
  std::uint64_t lines = 0;        // of 128 bytes, over all its requests to global or local memory
  std::uint64_t bursts = 0;       // its share of the distinct 64-byte bursts that the launch reads, or writes
  std::uint64_t repeats = 0;      // requests that a register could have served
  std::uint64_t turns = 0;        // that its atomics take
  bool copies_parameter = false;  // to local memory
  model::demand asked;            // with the instructions around it, and for the whole grid

  std::vector<instruction> instructions;
};

// Nsight Compute's counters, in the order of `total_names`.
inline constexpr std::array<const char*, 8> total_names = {
    "global_load_requests",   "global_load_sectors",     "global_store_requests", "global_store_sectors",
    "shared_load_wavefronts", "shared_store_wavefronts", "local_load_sectors",    "local_store_sectors"};

struct total {
  std::uint64_t value = 0;
  bool is_estimate = false;
};

// What ptxas reports, in bytes but for the registers. Those of called functions are included.
struct resources {
  bool is_known = false;
  std::uint32_t registers = 0, stack_frame = 0, spill_stores = 0, spill_loads = 0;
};

struct timing {
  std::string card;
  model::layout spread;
  model::demand rest;      // what belongs to no access
  model::demand deferred;  // the write-backs that happen in the launch, less those that its stores are charged for
  model::prediction predicted;
  std::string doubt;  // why the prediction is unsure; empty if it is not
};

struct launch {
  std::string kernel;  // demangled
  location at;         // of its definition
  bool is_triton = false;
  std::uint64_t index = 0;  // among all the launches of the process, from 0
  std::array<std::uint32_t, 3> grid{}, block{};
  std::uint64_t blocks_run = 0;
  bool is_sampled = false;
  bool completed = true;
  std::string target;  // "sm_90"
  resources compiled;
  std::vector<std::string> remarks;  // what limits the figures, and what to do about it

  std::vector<access> accesses;  // in source order
  std::vector<instruction> removed;
  std::uint64_t distinct_sectors = 0;  // of global memory: those read plus those written
  std::array<total, total_names.size()> totals{};
  profile::timing timing;
};

// The sum of the accesses' demands and the rest.
model::demand demand_of(const launch& whole);
// Takes such a sum, perhaps with some accesses mended, and moves write-backs to the launch in which they happen.
model::demand actual_demand(model::demand charged, const launch& whole);

const char* name_of(memory_space space);
const char* name_of(operation kind);
const char* unit_of(memory_space space);  // what counts::cost counts, in the plural
bool is_write(operation kind);

// Of the worst request to shared memory.
unsigned lanes_in_a_pass(const access& shared);

}  // namespace warpmem::profile
