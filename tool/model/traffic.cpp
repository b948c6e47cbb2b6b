#include "model/traffic.hpp"

#include <algorithm>

namespace warpmem::model {
namespace {

constexpr unsigned sector_shift = std::countr_zero(sector_bytes);
constexpr unsigned word_shift = std::countr_zero(bank_bytes);

std::uint32_t divide_up(std::uint32_t count, std::uint32_t unit) { return (count + unit - 1) / unit; }

lane_mask lane_range(unsigned first, unsigned count) { return ~lane_mask{0} >> (warp_size - count) << first; }

// Whether each active lane has the address of lane ^ partner, or that lane is inactive.
bool paired(const request& access, unsigned partner) {
  bool same = true;
  for_each_lane(access.active, [&](unsigned lane) {
    const unsigned other = lane ^ partner;
    if ((access.active >> other & 1) != 0) same &= access.addresses[lane] == access.addresses[other];
  });
  return same;
}

// A warp is served in passes of `lanes` lanes. A pass takes as many wavefronts as its busiest bank has words.
cost wavefronts(const request& access, unsigned lanes) {
  // A wide lane covers adjacent banks, which all get the load of its first, since it is aligned.
  cost total;
  for (unsigned first = 0; first < warp_size; first += lanes) {
    const lane_values words = distinct(access, access.active & lane_range(first, lanes), word_shift);
    std::array<std::uint8_t, bank_count> load{};
    std::uint32_t busiest = 0;
    for (unsigned i = 0; i < words.count; ++i)
      busiest = std::max<std::uint32_t>(busiest, ++load[words.values[i] % bank_count]);
    total.actual += busiest;
    total.ideal += words.count != 0;
  }
  return total;
}

unsigned lanes_in_a_pass(const request& access) { return bank_count * bank_bytes / std::max(access.width, bank_bytes); }

}  // namespace

lane_values distinct(const request& access, lane_mask lanes, unsigned shift) {
  lane_values result;
  // Most requests ascend, and then only the last value can repeat. For the rest, a Bloom filter spares most searches.
  std::array<std::uint64_t, 4> filter{};
  std::uint64_t highest = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t value = access.addresses[lane] >> shift;
    if (result.count != 0 && value == highest) return;
    const std::uint64_t hash = value * 0x9e3779b97f4a7c15 >> 56, bit = std::uint64_t{1} << hash % 64;
    if (value < highest && (filter[hash / 64] & bit) != 0) {
      const auto end = result.values.begin() + result.count;
      if (std::find(result.values.begin(), end, value) != end) return;
    }
    filter[hash / 64] |= bit;
    highest = std::max(highest, value);
    result.values[result.count++] = value;
  });
  return result;
}

cost global_sectors(const request& access) {
  const unsigned sectors = distinct(access, access.active, sector_shift).count;
  if (sectors == 1) return {1, 1};
  return {sectors, divide_up(distinct(access, access.active, 0).count * access.width, sector_bytes)};
}

cost local_sectors(const request& access) {
  constexpr unsigned lanes = sector_bytes / bank_bytes;
  cost total;
  for (unsigned first = 0; first < warp_size; first += lanes) {
    const unsigned words = distinct(access, access.active & lane_range(first, lanes), word_shift).count;
    total.actual += words * divide_up(access.width, bank_bytes);
    total.ideal += (words != 0) * divide_up(access.width, bank_bytes);
  }
  return total;
}

cost shared_load_wavefronts(const request& access) {
  const bool halved = access.width > bank_bytes && (paired(access, 1) || paired(access, 2));
  return wavefronts(access, lanes_in_a_pass(access) * (halved ? 2 : 1));
}

cost shared_store_wavefronts(const request& access) { return wavefronts(access, lanes_in_a_pass(access)); }

cost shared_atomic_wavefronts(const request& access) { return wavefronts(access, lanes_in_a_pass(access)); }

cost shared_retry_wavefronts(const request& access) { return shared_load_wavefronts(access); }

cost constant_addresses(const request& access) { return {distinct(access, access.active, 0).count, 1}; }

}  // namespace warpmem::model
