#include "model/traffic.hpp"

#include <algorithm>

namespace warpmem::model {
namespace {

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

}  // namespace

lane_values distinct(const request& access, lane_mask lanes, unsigned shift) {
  lane_values result;
  std::array<std::uint8_t, 256> slots{};  // a hash table of indices in the result, plus 1
  unsigned count = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t value = access.addresses[lane] >> shift;
    auto slot = static_cast<std::uint8_t>(value * 0x9e3779b97f4a7c15 >> 56);
    for (; slots[slot] != 0; ++slot) {
      if (result.values[slots[slot] - 1] == value) return;
    }
    result.values[count++] = value;
    slots[slot] = count;
  });
  result.count = count;
  return result;
}

cost global_sectors(const request& access, const lane_values& sectors) {
  if (sectors.count == 1) return {1, 1};
  const bool is_one_each = static_cast<int>(sectors.count) == std::popcount(access.active);
  const unsigned elements = is_one_each ? sectors.count : distinct(access, access.active, 0).count;
  return {sectors.count, divide_up(elements * access.width, sector_bytes)};
}

std::uint32_t bypassing_sectors(const request& source, const std::uint64_t* destinations) {
  request pairs{source.active, source.width};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    // 13 bits number the sectors of the largest shared memory.
    pairs.addresses[lane] = source.addresses[lane] / line_bytes << 13 | destinations[lane] / sector_bytes % 8192;
  }
  return distinct(pairs, pairs.active, 0).count;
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

unsigned lanes_in_a_pass(const request& access, bool is_load) {
  const bool is_doubled =
      is_load && !access.moves_matrices && access.width > bank_bytes && (paired(access, 1) || paired(access, 2));
  return bank_count * bank_bytes / std::max(access.width, bank_bytes) * (is_doubled ? 2 : 1);
}

cost shared_load_wavefronts(const request& access) { return wavefronts(access, lanes_in_a_pass(access, true)); }

cost shared_store_wavefronts(const request& access) { return wavefronts(access, lanes_in_a_pass(access, false)); }

cost shared_retry_wavefronts(const request& access) {
  // In each round, one lane gets its turn at each bank in each pass. It succeeds unless another has changed its word.
  const unsigned pass = lanes_in_a_pass(access, false);
  request waiting = access;
  cost total{0, shared_load_wavefronts(access).ideal};
  while (waiting.active != 0) {
    total.actual += shared_load_wavefronts(waiting).actual;
    std::array<lane_mask, bank_count> served{};
    for_each_lane(waiting.active, [&](unsigned lane) {
      lane_mask& earlier = served[access.addresses[lane] / bank_bytes % bank_count];
      if ((earlier & lane_range(lane / pass * pass, pass)) != 0) return;
      bool is_stale = false;
      for_each_lane(earlier, [&](unsigned other) { is_stale |= access.addresses[other] == access.addresses[lane]; });
      earlier |= lane_mask{1} << lane;
      if (!is_stale) waiting.active &= ~(lane_mask{1} << lane);
    });
  }
  return total;
}

cost constant_addresses(const request& access) { return {distinct(access, access.active, 0).count, 1}; }

}  // namespace warpmem::model
