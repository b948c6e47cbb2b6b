#include "rules/padding.hpp"

#include <algorithm>
#include <set>

#include "model/traffic.hpp"

namespace warpmem::rules {
namespace {

constexpr std::uint64_t all_banks = std::uint64_t{model::bank_count} * model::bank_bytes, shortest_row = 32;

// The costliest request of each access stands for all its requests.
double excess_with(std::span<const profile::access* const> accesses, const padding& tried) {
  double excess = 0;
  for (const profile::access* each : accesses) {
    model::request request = each->worst;
    for (std::uint64_t& address : request.addresses) {
      address += each->worst_shift;
      address += address / tried.row_bytes * tried.extra_bytes + each->array.address;
    }
    const model::cost cost =
        is_write(each->kind) ? model::shared_store_wavefronts(request) : model::shared_load_wavefronts(request);
    excess += static_cast<double>(each->traffic.requests) * (cost.actual - cost.ideal);
  }
  return excess;
}

// Evenly spaced lanes are a row apart, and so are the first lanes of two runs. Data can be cut anywhere.
std::vector<std::uint64_t> possible_rows(std::span<const profile::access* const> accesses) {
  std::set<std::uint64_t> rows;
  for (const profile::access* each : accesses) {
    if (each->spacing.kind != model::spacing::form::regular) continue;
    const std::int64_t stride = each->spacing.stride;
    rows.insert(std::abs(stride));
    const auto& addresses = each->worst.addresses;
    const unsigned first = std::countr_zero(each->worst.active);
    model::for_each_lane(each->worst.active & each->worst.active << 1, [&](unsigned lane) {
      const auto step = static_cast<std::int64_t>(addresses[lane] - addresses[lane - 1]);
      if (step != stride && step != 0 && std::abs(stride) < static_cast<std::int64_t>(shortest_row))
        rows.insert(std::abs(static_cast<std::int64_t>(addresses[lane] - addresses[first])));
    });
  }
  std::vector<std::uint64_t> ordered(rows.lower_bound(shortest_row), rows.end());
  ordered.push_back(all_banks);
  return ordered;
}

}  // namespace

std::optional<padding> best_padding(const profile::access& conflicted, const profile::launch& launch) {
  std::vector<const profile::access*> accesses;
  std::uint64_t unit = model::bank_bytes;
  for (const profile::access& each : launch.accesses) {
    if (each.space != conflicted.space || each.array.address != conflicted.array.address || each.worst.active == 0)
      continue;
    accesses.push_back(&each);
    unit = std::max<std::uint64_t>(unit, each.width);
  }
  // One request says little of lanes that follow no pattern.
  if (conflicted.spacing.kind != model::spacing::form::regular) return std::nullopt;
  const double before = excess_with(accesses, {1, 0});
  std::optional<padding> best;
  for (const std::uint64_t row : possible_rows(accesses)) {
    for (std::uint64_t extra = unit; extra < std::min(all_banks, row) && row % unit == 0; extra += unit) {
      const double left = excess_with(accesses, {row, extra}) / before;
      // A padding that is not of the array's own rows is harder to write, and must be worth that.
      const double to_beat = !best ? 0.5 : best->excess_left - (best->row_bytes == row ? 0.01 : 0.2);
      if (left < to_beat) best = {row, extra, left};
    }
  }
  return best;
}

}  // namespace warpmem::rules
