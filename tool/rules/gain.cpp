#include "rules/gain.hpp"

#include <algorithm>
#include <set>

#include "model/hierarchy.hpp"

namespace warpmem::rules {
namespace {

using model::demand;

constexpr double sectors_a_line = double{model::line_bytes} / model::sector_bytes;
constexpr double full_block_threads = 256, full_multiprocessor_warps = 64, most_resident_blocks = 32;
// A thread that moves more bytes at once saves requests in proportion, but still has each element to work on.
constexpr double widest_step = 16, most_elements_a_step = 8, most_instructions_saved = 3;
// Data that is used less often than this grows with the job. What is used more often is a table or a tile.
constexpr double uses_of_a_table = 8;
// A thread that walks its row has four loads in flight, as ptxas unrolls its loop.
constexpr double loads_a_trip = 4;
constexpr double on_chip_latency = 15;  // nanoseconds

// An access's counts, for the whole grid.
struct amounts {
  amounts(const profile::access& access, double times)
      : requests(times * static_cast<double>(access.traffic.requests)),
        lanes(times * static_cast<double>(access.traffic.lanes)),
        cost(times * static_cast<double>(access.traffic.cost)),
        ideal(times * static_cast<double>(access.traffic.ideal)),
        lines(times * static_cast<double>(access.lines)) {}
  double requests, lanes, cost, ideal, lines;
};

void lower(double& value, double limit) { value = std::min(value, limit); }
void raise(double& value, double limit) { value = std::max(value, limit); }

void limit_l2(demand& asked, double sectors, double lines, double partial_sectors) {
  lower(asked.l2_read_sectors, sectors);
  lower(asked.l2_write_sectors, sectors);
  lower(asked.l2_read_lines, std::min(lines, asked.l2_read_sectors * lines / sectors));
  lower(asked.l2_write_lines, lines);
  lower(asked.l2_partial_sectors, partial_sectors);
}

void coalesce(demand& asked, const profile::access& access, const amounts& counts) {
  lower(asked.l1_cycles, std::max(counts.requests, counts.ideal / sectors_a_line));
  limit_l2(asked, counts.ideal, counts.ideal / sectors_a_line, 0);
  asked.dram_read_bytes =
      std::clamp(asked.dram_read_bytes, 0.0, is_write(access.kind) ? 0 : counts.ideal * model::sector_bytes);
  lower(asked.dram_write_bytes, counts.ideal * model::sector_bytes);
  asked.dram_seek_time = 0;
}

// A record at a random place that is no multiple of a sector has a part of one at each end.
void move_whole(demand& asked, const profile::access& access, const amounts& counts) {
  const double bytes = access.neighbours.bytes, records = counts.lanes * access.width / bytes;
  const double ends = access.neighbours.bytes % model::sector_bytes != 0 ? records : 0;
  const double lines = records * (1 + (bytes - model::sector_bytes) / model::line_bytes);
  lower(asked.l1_cycles, std::max(counts.requests, lines / sectors_a_line));
  limit_l2(asked, counts.ideal + ends, std::max(lines, records), 2 * ends);
}

void scale_on_chip(demand& asked, double factor) {
  for (double* each : {&asked.instructions, &asked.l1_cycles, &asked.run_time, &asked.trips, &asked.trip_time})
    *each *= factor;
}

void mend_one(demand& asked, const profile::access& access, const diagnosis& said, const amounts& counts) {
  switch (said.cure) {
    case remedy::coalesce:
    case remedy::widen:
      return coalesce(asked, access, counts);
    case remedy::move_whole:
      return move_whole(asked, access, counts);
    case remedy::avoid_conflicts:
      asked.l1_cycles *= (counts.ideal + said.cost_left * (counts.cost - counts.ideal)) / counts.cost;
      return;
    case remedy::stage_on_chip:
      asked = {.instructions = asked.instructions,
               .l1_cycles = counts.requests * std::max(1.0, 1.0 * access.width / model::bank_bytes),
               .run_time = asked.run_time + asked.trips * on_chip_latency};
      return;
    case remedy::remove:
      // The instructions around a load stay, but those of a copy or a spill go with it.
      asked = is_write(access.kind) ? demand{} : demand{.instructions = asked.instructions, .run_time = asked.run_time};
      return;
    case remedy::drop_repeats: {
      const double kept = std::max(1 - access.traffic.each(access.repeats), 0.0);
      const double saved = std::min((1 - kept) * counts.requests / asked.instructions, 1.0);
      for (double* each : {&asked.instructions, &asked.run_time}) *each *= 1 - saved;
      for (double* each : {&asked.l1_cycles, &asked.trips}) *each *= kept;
      // What stays is the first access to each address, which is the one that missed.
      asked.trip_time =
          std::max(asked.trip_time - (1 - kept) * counts.requests * on_chip_latency, kept * asked.trip_time);
      return limit_l2(asked, kept * counts.cost, kept * counts.lines, kept * asked.l2_partial_sectors);
    }
    case remedy::combine_atomics:
      for (double* each : {&asked.hot_atomic_time, &asked.l2_atomic_lines, &asked.l2_atomic_sectors, &asked.l1_cycles})
        *each /= access.traffic.each(access.turns);
      return;
    case remedy::fill_lanes:
      scale_on_chip(asked, counts.lanes / counts.requests / model::warp_size);
      if (access.walks)
        limit_l2(asked, counts.lanes * access.width / model::sector_bytes,
                 counts.lanes * access.width / model::line_bytes, 0);
      return;
    case remedy::enlarge_blocks:
      return;
  }
}

// Whether a request's lanes, or runs of them, lie at random all over what the access touches. The rows of a
// two-dimensional block are runs too, but equally far apart.
bool is_spread_over_array(const profile::access& access) {
  const model::request& request = access.worst;
  std::uint64_t reach = 0;
  std::set<std::uint64_t> steps;
  model::for_each_lane(request.active, [&](unsigned lane) { reach = std::max(reach, request.addresses[lane]); });
  model::for_each_lane(request.active & request.active << 1,
                       [&](unsigned lane) { steps.insert(request.addresses[lane] - request.addresses[lane - 1]); });
  const bool is_random = access.spacing.kind == model::spacing::form::irregular || steps.size() > 3;
  return is_random && 2 * reach >= access.distinct_sectors * model::sector_bytes;
}

}  // namespace

scenario::scenario(const profile::launch& launch)
    : launch_(&launch),
      gpu_(model::find_card(launch.timing.card)),
      times_(launch.is_sampled ? launch.timing.spread.blocks / static_cast<double>(launch.blocks_run) : 1),
      rest_(launch.timing.rest),
      spread_(launch.timing.spread) {
  for (const profile::access& each : launch.accesses) accesses_.push_back(each.asked);
}

scenario scenario::at_full_size(const profile::launch& launch) {
  scenario made(launch);
  made.is_full_size_ = true;
  for (std::size_t i = 0; i < launch.accesses.size(); ++i) made.enlarge(launch.accesses[i], made.accesses_[i]);
  return made;
}

// A small run finds in the caches what a large one would not.
void scenario::enlarge(const profile::access& access, demand& asked) const {
  if (access.space != profile::memory_space::global || launch_->is_sampled) return;
  const amounts counts(access, times_);
  const bool writes = is_write(access.kind);
  const double bursts = static_cast<double>(access.bursts),
               touched = static_cast<double>(access.distinct_sectors) * model::sector_bytes;
  // Each of a struct's members may have a line of its own, and touch the same sectors.
  const double uses = uses_of_a_byte(access),
               sharing = std::max(
                   1.0, 1.0 * access.neighbours.instructions / std::max(access.neighbours.own_instructions, 1U));
  if (writes) {
    const double written = std::min(touched / sharing, bursts * model::burst_bytes);
    raise(asked.dram_write_bytes, written);
    if (uses * sharing < 0.9 || access.kind == profile::operation::atomic) raise(asked.dram_read_bytes, written);
  } else if (!is_table(access)) {
    raise(asked.dram_read_bytes, bursts * model::burst_bytes);
    const double first_touches =
        bursts * model::burst_bytes /
        std::max(counts.cost / counts.requests * model::sector_bytes, 1.0 * model::burst_bytes);
    raise(asked.trip_time, std::min(first_touches * sharing, asked.trips) * gpu_->dram_latency);
    raise(asked.l2_read_sectors, std::min(touched / sharing / model::sector_bytes, counts.cost));
    raise(asked.l2_read_lines, asked.l2_read_sectors * counts.lines / counts.cost);
  }

  const bool fills_l2 = static_cast<double>(launch_->distinct_sectors) * model::sector_bytes >= gpu_->l2_kib * 512.0;
  if (fills_l2 || uses >= uses_of_a_table || is_table(access)) return;
  const double pieces = std::max(access.neighbours.instructions, 1U);
  if (access.walks && 2 * counts.lines >= counts.lanes) {
    // All the warps' rows no longer fit in L1, so each trip fetches its sectors again, and DRAM gives them one by one.
    if (writes) return;
    raise(asked.l2_read_lines, counts.lines / loads_a_trip);
    raise(asked.l2_read_sectors, counts.lines / loads_a_trip);
    raise(asked.dram_seek_time, bursts * model::dram_read_of(model::burst_bytes, true, *gpu_).dram_seek_time);
  } else if (is_spread_over_array(access) && access.asked.hot_atomic_time == 0) {
    // Each record is a visit to DRAM of its own.
    const double visits = counts.lines / pieces, sectors = std::max(counts.cost / pieces, counts.ideal) / visits;
    model::cached_line line;
    line.is_alone = true;
    line.written = counts.cost > counts.ideal * pieces || access.neighbours.bytes % model::sector_bytes != 0 ? 1 : 0xff;
    demand each = writes ? model::write_back_of(line, *gpu_)
                         : model::dram_read_of(std::max(sectors, 2.0) * model::sector_bytes, true, *gpu_);
    each.l2_read_lines = writes ? 0 : 1;
    each.l2_read_sectors = writes ? 0 : sectors;
    for (const auto member : demand::members()) raise(asked.*member, visits * each.*member);
  }
}

void scenario::mend(std::span<const flaw> flaws) {
  for (const flaw& each : flaws) {
    const profile::access& access = launch_->accesses[each.access];
    mend_one(accesses_[each.access], access, each.said, amounts(access, times_));
  }
  const remedy cure = flaws.front().said.cure;
  if (cure == remedy::widen) widen(flaws);
  if (cure == remedy::enlarge_blocks) enlarge_blocks();
  if (cure == remedy::drop_repeats) overlap_loads(flaws);
  if (cure == remedy::fill_lanes) spread_.slowest_warp = 1;
}

// With no store between them, the loads of several rounds of the loop can be in flight at once.
void scenario::overlap_loads(std::span<const flaw> flaws) {
  std::uint64_t rounds = 0;
  for (const flaw& each : flaws) rounds = std::max(rounds, launch_->accesses[each.access].traffic.requests);
  for (std::size_t i = 0; i < accesses_.size(); ++i) {
    const bool is_mended = std::ranges::count(flaws, i, &flaw::access) != 0;
    if (!is_mended && 2 * launch_->accesses[i].traffic.requests >= rounds) accesses_[i].trip_time /= loads_a_trip;
  }
}

// Each thread does the work of several, as far as the narrow accesses are the kernel's work.
void scenario::widen(std::span<const flaw> flaws) {
  double saved = 0, sectors = 0;
  for (const flaw& each : flaws) {
    const profile::access& access = launch_->accesses[each.access];
    const double elements = std::min(widest_step / access.width, most_elements_a_step);
    demand& asked = accesses_[each.access];
    asked.instructions /= std::min(elements, most_instructions_saved);
    asked.l1_cycles = std::max(asked.l1_cycles / elements, amounts(access, times_).ideal / sectors_a_line);
    asked.run_time /= std::min(elements, most_instructions_saved);
    asked.trip_time /= elements;
    saved += static_cast<double>(access.traffic.ideal) * (1 - 1 / elements);
  }
  for (const profile::access& each : launch_->accesses) {
    if (each.space == profile::memory_space::global) sectors += static_cast<double>(each.traffic.ideal);
  }
  if (is_full_size_ || spread_.blocks > gpu_->multiprocessors * spread_.resident_blocks)
    spread_.blocks *= 1 - saved / sectors;
}

void scenario::enlarge_blocks() {
  const auto threads = static_cast<double>(block_threads(*launch_));
  const double filled = threads / (spread_.block_warps * model::warp_size),
               warps = full_block_threads / model::warp_size;
  for (demand& each : accesses_) scale_on_chip(each, filled);
  scale_on_chip(rest_, filled);
  // Unless their number limits the blocks, registers or shared memory do, and those grow with the block.
  const double by_registers = 65536.0 / model::warp_size / std::max(launch_->compiled.registers, 1U);
  const double resident_warps = spread_.resident_blocks < most_resident_blocks
                                    ? spread_.resident_blocks * spread_.block_warps
                                    : std::min(full_multiprocessor_warps, by_registers);
  spread_.blocks = std::max(spread_.blocks * threads / full_block_threads, 1.0);
  spread_.block_warps = warps;
  spread_.resident_blocks = std::max(resident_warps / warps, 1.0);
}

double scenario::nanoseconds() const {
  demand all = rest_;
  for (const demand& each : accesses_) all.add(each);
  if (!is_full_size_) return model::predict(actual_demand(all, *launch_), spread_, *gpu_).nanoseconds;
  for (const auto member : demand::members()) raise(all.*member, 0);
  return model::steady_nanoseconds(all, spread_, *gpu_);
}

}  // namespace warpmem::rules
