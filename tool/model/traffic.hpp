// What one request costs in each address space. The rules were fitted to Nsight Compute's counters on sm_90.
#pragma once

#include "model/request.hpp"

namespace warpmem::model {

struct cost {
  std::uint32_t actual = 0;
  std::uint32_t ideal = 0;  // with the same data in the best layout
  bool operator==(const cost&) const = default;
};

// Distinct values, in order of first appearance.
struct lane_values {
  std::array<std::uint64_t, warp_size> values;
  unsigned count = 0;
};

// The distinct values of address / 2^shift among some lanes.
lane_values distinct(const request& access, lane_mask lanes, unsigned shift);

inline lane_values sectors_of(const request& access) {
  return distinct(access, access.active, std::countr_zero(sector_bytes));
}

// `sectors` are the request's.
cost global_sectors(const request& access, const lane_values& sectors);
inline cost global_sectors(const request& access) { return global_sectors(access, sectors_of(access)); }

// What the hardware's counter shows for cp.async.cg, which goes straight to shared memory: each sector of the
// destination, once for each line of the source that it is filled from.
std::uint32_t bypassing_sectors(const request& source, const std::uint64_t* destinations);

// A thread's stack is interleaved with those of its warp, one 4-byte word at a time.
cost local_sectors(const request& access);

// Shared memory serves a request in passes of so many lanes. Only the lanes of one pass can conflict.
unsigned lanes_in_a_pass(const request& access, bool is_load);

cost shared_load_wavefronts(const request& access);
cost shared_store_wavefronts(const request& access);

// The loads of an atomic that is a loop around a compare-and-swap.
cost shared_retry_wavefronts(const request& access);

// The constant cache serves one address at a time.
cost constant_addresses(const request& access);

}  // namespace warpmem::model
