// Cuts a warp's access into records, one for each run of lanes that touch a line in a regular way.
#pragma once

#include "hazards/record.hpp"

namespace warpmem::hazards {

// `width` is a power of two up to 32, and divides each address. `made` has all but its bytes, lanes and shape.
// Calls `visit(line's address, record)`. Lanes at one address go in one record if `may_share(lane, other)`.
template <class Address, class MayShare, class Visit>
void for_each_piece(const Address* addresses, lane_mask active, unsigned width, record made, MayShare may_share,
                    Visit visit) {
  const unsigned narrowest = std::countr_zero(width);
  const byte_mask one = bytes_from(0, width);
  Address irregular = ~active;
  for (unsigned i = 0; i < warp_size; ++i) irregular |= (addresses[i] - addresses[0]) ^ (Address{i} << narrowest);
  if (irregular == 0) {
    made.shape = narrowest;
    return for_each_line(addresses[0], width * warp_size, [&](std::uint64_t line, byte_mask bytes) {
      made.bytes = bytes;
      made.lanes = static_cast<std::int64_t>(line - addresses[0]) >> narrowest;
      visit(line, made);
    });
  }

  while (active != 0) {
    const unsigned lane = std::countr_zero(active);
    const Address address = addresses[lane], line = address / line_bytes * line_bytes;
    active &= active - 1;
    made.bytes = one << (address - line);
    made.lanes = lane_bit(lane);
    made.shape = record::lane_set;
    const auto next = [&] { return std::countr_zero(active); };
    const Address step = active != 0 ? addresses[next()] - address : line_bytes;
    if (step == 0) {
      for (; active != 0 && addresses[next()] == address && may_share(lane, next()); active &= active - 1) {
        made.lanes |= lane_bit(next());
      }
    } else if (step < line + line_bytes - address && step % (next() - lane) == 0) {
      const Address stride = step / (next() - lane);
      if (std::has_single_bit(stride) && stride >= width) {
        made.shape = std::countr_zero(stride);
        made.lanes = lane - ((address - line) >> made.shape);
        for (; active != 0; active &= active - 1) {
          const Address offset = address - line + (next() - lane) * stride;
          if (offset >= line_bytes || addresses[next()] != line + offset) break;
          made.bytes |= one << offset;
        }
      }
    }
    visit(line, made);
  }
}

}  // namespace warpmem::hazards
