// Cuts ragged rows into shares of equal cost. Neighbours run the same search for the row between them, so whatever the
// offsets hold, every row has an owner or some share ends before it begins.
#pragma once

#include <warpmem/detail/sequence/rows.cuh>
#include <warpmem/detail/sequence/worker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// All the rows of a call. The cost up to a row is the bytes before it, and a little for each row.
template <class Rows>
class column {
 public:
  WARPMEM_DEVICE explicit column(const Rows& rows) : rows_(rows), elements_(rows.elements({0, rows.count})) {}

  WARPMEM_DEVICE size_t elements() const { return elements_.size(); }
  WARPMEM_DEVICE size_t cost() const { return cost_before(rows_.count, elements_.end); }

  // The cost of each of `count` shares, rounded up. Floats spare a 64-bit division.
  WARPMEM_DEVICE size_t share_cost(float count) const {
    constexpr float above_rounding = 1.00001f;
    const auto each = static_cast<size_t>(__fdividef(static_cast<float>(cost()), count) * above_rounding);
    return max<size_t>(each + 1, tile_tuning::min_share);
  }

  // The row at which the cost reaches `target`. A warp narrows the rows 32-fold until they cost at most `tolerance`,
  // and interpolates among those.
  WARPMEM_DEVICE size_t row_at(size_t target, size_t tolerance, unsigned lane) const {
    index_range rows{0, rows_.count}, costs{0, cost()};
    if (target == 0 || target >= costs.end) return target == 0 ? 0 : rows.end;
    while (rows.size() > 1 && costs.size() > tolerance) {
      const size_t stride = ceil_div(rows.size(), 32);
      const size_t probe = min(rows.begin + lane * stride, rows.end), cost = cost_before(probe, rows_.start(probe));
      const unsigned below = __popc(__ballot_sync(all_lanes, probe < rows.end && cost <= target) | 1);
      const size_t next_cost = __shfl_sync(all_lanes, cost, below);
      costs = {__shfl_sync(all_lanes, cost, below - 1), below < 32 ? next_cost : costs.end};
      rows = {rows.begin + (below - 1) * stride, min(rows.begin + below * stride, rows.end)};
    }
    const float fraction = __fdividef(static_cast<float>(target - costs.begin), static_cast<float>(costs.size()));
    const auto within = static_cast<size_t>(__saturatef(fraction) * static_cast<float>(rows.size()));
    return rows.begin + min(within, rows.size() - 1);
  }

 private:
  WARPMEM_DEVICE size_t cost_before(size_t row, size_t start) const {
    return (start - elements_.begin) * Rows::walker::in_size + row * tile_tuning::row_cost;
  }

  const Rows& rows_;
  index_range elements_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
