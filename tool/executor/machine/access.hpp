// From a lane's address to the host's bytes, with every check on the way.
#pragma once

#include "executor/machine/block.hpp"

namespace warpmem::executor {

using lane_addresses = std::array<std::uint64_t, warp_size>;
using lane_pointers = std::array<std::byte*, warp_size>;

// An address operand: a register or a constant, plus an offset.
struct address_operand {
  slot base = 0;
  bool is_wide = false;
  ptx::state_space space = ptx::state_space::generic;
  std::int64_t offset = 0;
};

// A memory operation keeps its address in its last argument.
inline address_operand address_of(const op& at) { return {at.arg.back(), at.wide_address, at.space, at.value}; }

void read_addresses(const warp& w, const address_operand& from, lane_addresses& into);

inline lane_addresses addresses_of(const warp& w, const op& o) {
  lane_addresses addresses;
  read_addresses(w, address_of(o), addresses);
  return addresses;
}

struct access {
  access_kind kind = access_kind::load;
  ptx::state_space space = ptx::state_space::generic;
  std::uint32_t width = 0;
  std::uint32_t alignment = 1;
  bool is_observed = true;
  const std::uint16_t* holders = nullptr;  // these two are as in memory_event
  const std::byte* held = nullptr;
};

// Checks the lanes' accesses, tells the observers, and gives where each is. Faults on the lowest lane that is wrong.
// The inactive lanes' entries of both arrays are left meaningless.
void locate(warp& w, const op& at, lane_mask lanes, const access& what, lane_addresses& addresses, lane_pointers& into);

// The same for one lane.
std::byte* locate_one(warp& w, const op& at, unsigned lane, const access& what, std::uint64_t address);

// For a handler that has done its own checks.
void notify(warp& w, const op& at, lane_mask lanes, const access& what, const lane_addresses& addresses);
// For what printf reads, which is no memory instruction.
void notify_print(warp& w, const op& at, unsigned lane, std::uint64_t address, std::uint32_t size);

}  // namespace warpmem::executor
