#include "model/spacing.hpp"

#include <algorithm>

#include "model/traffic.hpp"

namespace warpmem::model {
namespace {

using step_list = std::array<std::int64_t, warp_size>;

// The step that two thirds of the first `count` have, or 0.
std::int64_t usual(const step_list& steps, unsigned count) {
  std::int64_t candidate = 0;
  unsigned lead = 0;
  for (unsigned i = 0; i < count; ++i) {  // Boyer and Moore's majority vote
    if (lead == 0) candidate = steps[i];
    lead += steps[i] == candidate ? 1 : -1;
  }
  return 3 * std::count(steps.begin(), steps.begin() + count, candidate) >= 2 * std::int64_t{count} ? candidate : 0;
}

}  // namespace

spacing spacing_of(const request& access) {
  // Past an inactive lane, code may skip an element (a guarded copy) or not (a compaction), so try both readings.
  step_list by_lane, by_rank;
  unsigned count = 0, previous = std::countr_zero(access.active);
  for_each_lane(access.active & (access.active - 1), [&](unsigned lane) {
    const auto step = static_cast<std::int64_t>(access.addresses[lane] - access.addresses[previous]);
    const std::int64_t gap = lane - previous;
    if (step != 0) {
      by_rank[count] = step;
      by_lane[count++] = gap != 1 && step % (gap * access.width) == 0 ? step / gap : step;
    }
    previous = lane;
  });
  if (std::popcount(access.active) < 3) return {};
  if (count == 0) return {spacing::form::same};
  std::int64_t stride = usual(by_lane, count);
  if (stride == 0) stride = usual(by_rank, count);
  return {stride != 0 ? spacing::form::regular : spacing::form::irregular, stride};
}

bool straddles(const request& access, const spacing& shape) {
  if (shape.stride != access.width) return false;
  const unsigned first = std::countr_zero(access.active);
  const std::uint64_t shift = (access.addresses[first] - first * access.width) % sector_bytes;
  if (shift == 0) return false;
  request shifted = access;
  for (std::uint64_t& address : shifted.addresses) address -= shift;
  return global_sectors(shifted).actual < global_sectors(access).actual;
}

}  // namespace warpmem::model
