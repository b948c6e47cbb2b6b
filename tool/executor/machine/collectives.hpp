// The operations that a warp's lanes do together. Lanes may reach one at different times, and even at different places
// in the code. Lanes that have exited are not waited for.
#pragma once

#include "executor/machine/data_type.hpp"
#include "executor/machine/warp.hpp"

namespace warpmem::executor {

// clang-format off
enum class collective : std::uint8_t {
  up, down, butterfly, index,
  all, any, uniform, ballot,
  match_any, match_all,
  add, min, max, bit_and, bit_or, bit_xor,
  elect, synchronize,
};
// clang-format on

// Packed into op::value.
struct collective_settings {
  collective what;
  data_type of;
  bool operator==(const collective_settings&) const = default;
};

// Positions in op::arg.
namespace collective_argument {
enum : std::uint8_t { result, predicate_result, own_value, lane_operand, segment_operand, members, count };
}

handler collective_handler(collective what);

// Lets the lanes of each collective whose members are all there go on.
void complete_collectives(warp& w);

}  // namespace warpmem::executor
