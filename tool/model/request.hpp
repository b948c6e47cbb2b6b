#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace warpmem::model {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned burst_bytes = 64;  // the least that DRAM gives
inline constexpr unsigned line_bytes = 128;
inline constexpr unsigned bank_count = 32;
inline constexpr unsigned bank_bytes = 4;

using lane_mask = std::uint32_t;

// One warp's execution of one machine instruction that accesses memory.
struct request {
  lane_mask active = 0;
  std::uint32_t width = 0;                           // bytes a lane: a power of two up to 32
  std::array<std::uint64_t, warp_size> addresses{};  // multiples of the width; inactive lanes' mean nothing
  bool moves_matrices = false;                       // as ldmatrix does, one matrix a pass
};

template <class Visit>
void for_each_lane(lane_mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace warpmem::model
