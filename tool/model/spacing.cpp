#include "model/spacing.hpp"

#include <algorithm>

#include "model/traffic.hpp"

namespace warpmem::model {
namespace {

using step_list = std::array<std::int64_t, warp_size>;

// Whether a whole warp is plainly irregular: no step is 0, and no three in a row have two alike. Scattered lanes are
// the costliest to count, and this spares them the rest of the analysis.
bool is_jumbled(const request& access) {
  std::array<std::uint64_t, warp_size + 2> steps{};
  for (unsigned lane = 0; lane + 1 < warp_size; ++lane)
    steps[lane] = access.addresses[lane + 1] - access.addresses[lane];
  std::uint64_t alike = 0;
  for (unsigned i = 0; i + 1 < warp_size; ++i) {
    alike += std::uint64_t{steps[i] == 0} + (steps[i] == steps[i + 1]) + (steps[i] == steps[i + 2]);
  }
  return alike == 0;
}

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
  if (std::popcount(access.active) < 3) return {};
  if (~access.active == 0 && is_jumbled(access)) return {spacing::form::irregular};
  // Past an inactive lane, code may skip an element (a guarded copy) or not (a compaction), so try both readings.
  step_list by_rank, by_lane, gaps;

  unsigned count = 0, previous = std::countr_zero(access.active);
  for_each_lane(access.active & (access.active - 1), [&](unsigned lane) {
    by_rank[count] = static_cast<std::int64_t>(access.addresses[lane] - access.addresses[previous]);
    gaps[count] = lane - previous;
    previous = lane;
    count += by_rank[count] != 0;
  });
  if (count == 0) return {spacing::form::same};
  std::int64_t stride = 0;
  if (~access.active != 0) {
    for (unsigned i = 0; i < count; ++i) {
      by_lane[i] = gaps[i] != 1 && by_rank[i] % (gaps[i] * access.width) == 0 ? by_rank[i] / gaps[i] : by_rank[i];
    }
    stride = usual(by_lane, count);
  }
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
