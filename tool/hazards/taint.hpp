// What is known of a value that has bits from unwritten memory, and what one lane's instruction makes of that.
#pragma once

#include "hazards/reporter.hpp"

namespace warpmem::hazards {

// What has been done to the bits. Storing a value in global memory uses it, unless it may be padding.
enum class taint_state : std::uint8_t {
  copied,    // moved, or packed with others
  lone,      // a whole scalar of shared or local memory, moved
  masked,    // a whole value, of which some bits were then set or cleared, as a store to a bit field does
  shifted,   // a whole value, shifted or widened, as packing begins and as multiplying by 2 is done
  computed,  // arithmetic or a comparison
};

struct taint {
  std::uint64_t bits = 0;  // the unknown ones; 0 for a clean value
  unwritten_read origin{};
  taint_state state = taint_state::copied;
};

inline std::uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1; }
// Copies the top bit of a narrow value upwards.
inline std::uint64_t extend_sign(std::uint64_t bits, unsigned width) {
  return (bits >> (width - 1) & 1) != 0 ? bits | ~low_bits(width) : bits & low_bits(width);
}

inline constexpr std::size_t max_flow_sources = 4;
struct lane_sources {
  std::array<taint, max_flow_sources> taints{};
  std::array<std::uint64_t, max_flow_sources> values{};
};

// The taint of one of an instruction's results, for a rule up to `select`. At least one source is tainted.
taint apply_rule(const value_flow& flow, const lane_sources& sources, unsigned result);

}  // namespace warpmem::hazards
