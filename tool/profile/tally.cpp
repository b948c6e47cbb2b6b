#include "profile/tally.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace warpmem::profile {
namespace {

// These bound the maps in `observations`.
constexpr std::size_t max_spacings = 64;
constexpr std::int64_t max_step = 1024;

model::request request_of(model::lane_mask active, const std::uint64_t* addresses, model::piece part) {
  model::request request{active, part.width};
  for (unsigned lane = 0; lane < model::warp_size; ++lane) {
    request.addresses[lane] = (addresses[lane] + part.offset) & ~std::uint64_t{part.width - 1};
  }
  return request;
}

// Lanes that are each in a sector of their own wait for the tags, and are spared the count of their banks.
std::uint32_t l1_wavefronts(const model::request& request, const footprint& shape) {
  const bool is_scattered = shape.is_irregular && 4 * shape.sectors.count >= 3 * model::warp_size;
  return is_scattered ? 1 : model::shared_load_wavefronts(request).actual;
}

}  // namespace

void observations::merge(const observations& other) {
  traffic.add(other.traffic);
  retries.add(other.retries);
  bypassed += other.bypassed;
  straddling += other.straddling;
  turns += other.turns;
  traced.merge(other.traced);
  for (const auto& [spacing, cost] : other.spacings) spacings[spacing] += cost;
  for (const auto& [step, count] : other.steps) steps[step] += count;
  sectors.merge(other.sectors);
  if (other.first.request.active != 0 && (first.request.active == 0 || other.first.from < first.from))
    first = other.first;
  if (other.worst.request.active != 0 && (worst.request.active == 0 || std::tie(worst.excess, other.worst.from) <
                                                                           std::tie(other.worst.excess, worst.from))) {
    worst = other.worst;
  }
}

tally::tally(const model::rewrite& rewrite, memory_space space, operation kind, std::uint32_t width)
    : form_(rewrite.kind), space_(space), kind_(kind), pieces_(rewrite.pieces) {
  if (pieces_.empty() && form_ != model::rewrite::form::removed) pieces_ = {{0, width}};
}

void tally::follow(warp_id from, model::lane_mask active, const std::uint64_t* addresses) {
  if (space_ != memory_space::global) return;
  if (seen_.first.request.active == 0) seen_.first = {from, request_of(active, addresses, {0, 1})};
  position& last = positions_[from.warp % positions_.size()];
  if (last.block == from.block && (active >> last.lane & 1) != 0) {
    const std::int64_t step = std::abs(static_cast<std::int64_t>(addresses[last.lane] - last.address));
    const std::uint32_t kept = step <= max_step ? step : 0;
    if (step != 0 && kept != step_) {
      settle_steps();
      step_ = kept;
    }
    step_repeats_ += step != 0;
  }
  const unsigned lane = std::countr_zero(active);
  last = {from.block, addresses[lane], lane};
}

void tally::count(warp_id from, model::lane_mask active, const std::uint64_t* addresses) {
  const std::uint64_t base = addresses[std::countr_zero(active)];
  if (form_ == model::rewrite::form::widened) {
    // ptxas also merges across the rounds of a loop that it unrolls. One round then accesses memory for the others.
    const std::uint64_t offset = base & (pieces_[0].width - 1);
    if (!leading_offset_) leading_offset_ = offset;
    if (offset != *leading_offset_) return;
  }
  const bool is_new_shape = !is_shifted(active, addresses, base);
  if (is_new_shape || (base & last_.phase_mask) != last_.phase) {
    settle_shape();
    if (is_new_shape) learn_shape(active, addresses, base);
    measure(from, addresses, base, is_new_shape);
  }
  ++last_.repeats;
  if (tracer_ != nullptr && space_ == memory_space::global)
    tracer_->add_global(site_, kind_, from, base, last_.global, seen_.traced);
  if (tracer_ != nullptr && space_ == memory_space::local) {
    for (const model::piece& part : pieces_)
      tracer_->add_local(site_, is_write(kind_), from, request_of(active, addresses, part), seen_.traced);
  }
  const std::uint64_t sector = base / model::sector_bytes;
  if (space_ == memory_space::global && std::exchange(last_.noted_sector, sector + 1) != sector + 1) {
    if (last_.near_sectors != 0) return seen_.sectors.insert_near(sector, last_.near_sectors);
    seen_.sectors.insert(sector, {last_.global.sectors.values.data(), last_.global.sectors.count});
  }
}

bool tally::is_shifted(model::lane_mask active, const std::uint64_t* addresses, std::uint64_t base) const {
  if (active != last_.active) return false;
  std::uint64_t difference = 0;
  const auto compare = [&](unsigned lane) { difference |= (addresses[lane] - base) ^ last_.offsets[lane]; };
  if (~active == 0) {
    for (unsigned lane = 0; lane < model::warp_size; ++lane) compare(lane);
  } else {
    model::for_each_lane(active, compare);
  }
  return difference == 0;
}

void tally::learn_shape(model::lane_mask active, const std::uint64_t* addresses, std::uint64_t base) {
  last_.active = active;
  std::uint64_t all_bits = 0, sum = 0;
  for (unsigned lane = 0; lane < model::warp_size; ++lane) {
    last_.offsets[lane] = addresses[lane] - base;
    const std::uint64_t offset = last_.offsets[lane] & -(std::uint64_t{active} >> lane & 1);
    all_bits |= offset;
    sum += offset;
  }
  last_.global.digest = model::mix(sum + active);
  // Lanes that are whole sectors or words apart cost the same wherever the first lies within its own.
  const std::uint64_t low_bits = (space_ == memory_space::global ? model::sector_bytes : model::bank_bytes) - 1;
  // Which words a write covers depends on it all the same.
  last_.phase_mask = (all_bits & low_bits) != 0 || (space_ == memory_space::global && is_write(kind_)) ? low_bits : 0;
}

void tally::measure(warp_id from, const std::uint64_t* addresses, std::uint64_t base, bool is_new_shape) {
  last_.phase = base & last_.phase_mask;
  last_.noted_sector = 0;
  last_.traffic = {};
  const std::uint64_t lanes = std::popcount(last_.active);
  for (const model::piece& part : pieces_) {
    model::request request = request_of(last_.active, addresses, part);
    request.moves_matrices = moves_matrices_;
    // The pieces of a vector share its spacing and its sectors.
    const bool is_first = &part == pieces_.data();
    if (is_first && is_new_shape) last_.spacing = model::spacing_of(request);
    if (is_first && space_ == memory_space::global) {
      last_.global.sectors = model::sectors_of(request);
      last_.global.is_irregular = last_.spacing.kind == model::spacing::form::irregular;
      if (is_new_shape) last_.global.wavefronts = pieces_.size() * l1_wavefronts(request, last_.global);
    }
    if (is_first && is_write(kind_)) measure_writes(request);
    const model::cost cost = cost_of(request);
    last_.traffic.add({1, lanes, cost.actual, cost.ideal});
    last_.straddles =
        space_ == memory_space::global && cost.actual > cost.ideal && model::straddles(request, last_.spacing);
    if (seen_.worst.request.active == 0 || cost.actual - cost.ideal > seen_.worst.excess) {
      seen_.worst = {from, request, cost.actual - cost.ideal};
    }
    if (form_ == model::rewrite::form::retried) {
      const model::cost loads = model::shared_retry_wavefronts(request);
      last_.retries = {1, lanes, loads.actual, loads.ideal};
    }
  }
  std::uint64_t all_bits = 0, near = 0, reach = 0;
  for (std::uint64_t& sector : std::span(last_.global.sectors.values).first(last_.global.sectors.count)) {
    sector -= base / model::sector_bytes;
    all_bits |= sector;
    reach |= sector + 64;
    near |= std::uint64_t{1} << sector % 64;
  }
  last_.near_sectors = all_bits < 64 ? near : 0;
  last_.global.revisits_lines = last_.global.is_irregular && reach < 128;
}

void tally::measure_writes(const model::request& request) {
  const bool is_atomic = kind_ == operation::atomic;
  if (space_ == memory_space::shared && is_atomic) {
    std::array<std::uint8_t, model::bank_count> lanes{};
    model::for_each_lane(request.active,
                         [&](unsigned lane) { ++lanes[request.addresses[lane] / model::bank_bytes % lanes.size()]; });
    last_.turns = combines_lanes_ ? 1 : std::ranges::max(lanes);
  }
  if (space_ != memory_space::global) return;
  footprint& shape = last_.global;
  shape.words = shape.turns = {};
  constexpr unsigned words_a_sector = model::sector_bytes / model::bank_bytes;
  std::array<std::array<std::uint8_t, words_a_sector>, model::warp_size> lanes_at{};
  const auto sectors = std::span(shape.sectors.values).first(shape.sectors.count);
  const bool is_one_each = static_cast<int>(sectors.size()) == std::popcount(request.active);
  unsigned rank = 0;
  model::for_each_lane(request.active, [&](unsigned lane) {
    const std::uint64_t address = request.addresses[lane];
    const std::size_t i =
        is_one_each ? rank++ : std::ranges::find(sectors, address / model::sector_bytes) - sectors.begin();
    const unsigned word = address / model::bank_bytes % words_a_sector;
    shape.words[i] |= ((1U << (request.width + model::bank_bytes - 1) / model::bank_bytes) - 1) << word;
    if (is_atomic) shape.turns[i] = combines_lanes_ ? 1 : std::max(shape.turns[i], ++lanes_at[i][word]);
  });
}

model::cost tally::cost_of(const model::request& request) const {
  switch (space_) {
    case memory_space::global:
      return model::global_sectors(request, last_.global.sectors);
    case memory_space::local:
      return model::local_sectors(request);
    case memory_space::constant:
      return model::constant_addresses(request);
    case memory_space::shared:
      break;
  }
  return is_write(kind_) ? model::shared_store_wavefronts(request) : model::shared_load_wavefronts(request);
}

void tally::count_bulk(warp_id from, std::uint64_t address, std::uint32_t bytes) {
  const bool is_global = space_ == memory_space::global;
  const std::uint64_t unit = is_global ? model::sector_bytes : model::bank_count * model::bank_bytes;
  const std::uint64_t ideal = (bytes + unit - 1) / unit, first = address / unit,
                      end = (address + bytes + unit - 1) / unit;
  seen_.traffic.add({1, 1, is_global ? end - first : ideal, ideal});
  if (!is_global) return;
  const model::line_use use = is_write(kind_) ? model::line_use::store_past_l1 : model::line_use::load_past_l1;
  if (tracer_ != nullptr) tracer_->add_range(site_, use, from, address, bytes, seen_.traced);
  for (std::uint64_t sector = first; sector < end; ++sector) seen_.sectors.insert(0, {&sector, 1});
}

void tally::settle_shape() {
  if (last_.repeats == 0) return;
  seen_.traffic.add(last_.traffic, last_.repeats);
  seen_.retries.add(last_.retries, last_.repeats);
  seen_.turns += last_.repeats * last_.turns;
  if (last_.straddles) seen_.straddling += last_.repeats;
  const bool fits = seen_.spacings.size() < max_spacings || seen_.spacings.contains(last_.spacing);
  seen_.spacings[fits ? last_.spacing : model::spacing{model::spacing::form::irregular}] +=
      last_.repeats * last_.traffic.cost;
  last_.repeats = 0;
}

void tally::settle_steps() {
  if (step_repeats_ != 0) seen_.steps[step_] += std::exchange(step_repeats_, 0);
}

observations tally::finish() {
  settle_steps();
  settle_shape();
  return std::move(seen_);
}

}  // namespace warpmem::profile
