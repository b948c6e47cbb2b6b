// The shape of a request: how far apart its lanes' addresses are.
#pragma once

#include "model/request.hpp"

namespace warpmem::model {

struct spacing {
  enum class form : std::uint8_t {
    unknown,  // too few lanes to tell
    same,     // one address
    regular,  // most lanes that differ from their neighbour do so by `stride`
    irregular,
  };
  form kind = form::unknown;
  std::int64_t stride = 0;  // bytes
  auto operator<=>(const spacing&) const = default;
};

// Tolerates inactive lanes, lanes that share an address, and the jumps between the rows of a 2-D block.
spacing spacing_of(const request& access);

// Whether adjacent elements would cover fewer sectors if the warp's first began at a sector's start.
bool straddles(const request& access, const spacing& shape);

}  // namespace warpmem::model
