#include "profile/demands.hpp"

#include <algorithm>
#include <cmath>

#include "profile/records.hpp"

namespace warpmem::profile {
namespace {

// A round of a compare-and-swap loop on shared memory, as an H100's counters show it.
constexpr double retry_cycles = 5, retry_instructions = 9;
// Fewer turns than this at the busiest address are no queue, however small the launch.
constexpr double least_hot_turns = 24;

double real(std::uint64_t count) { return static_cast<double>(count); }

// The share of a site's requests that wait for a level, given the share of its lines that do.
double waiting_share(double lines_waiting, const observations& seen) {
  const double lines = real(seen.traced.lines), share = std::min(lines_waiting / lines, 1.0);
  const bool are_independent = usual_spacing(seen).kind == model::spacing::form::irregular;
  return are_independent ? 1 - std::pow(1 - share, lines / real(seen.traffic.requests)) : share;
}

struct waiting {
  site_result* site = nullptr;
  double for_l2 = 0, for_dram = 0;
};

// The sample only estimates, so what is known exactly bounds it. A store that completes a sector has a negative
// share of the reads, since it saves the one that an earlier store was charged for.
void add_cache_traffic(site_result& site, const model::cache_account& account, double share) {
  const double sectors = real(site.seen.traffic.cost);
  model::demand from_caches = account.asked;
  from_caches.add(account.owed);
  from_caches.scale(share);
  from_caches.l2_read_lines = std::min(from_caches.l2_read_lines, real(site.seen.traced.lines));
  from_caches.l2_read_sectors = std::min(from_caches.l2_read_sectors, sectors);
  from_caches.dram_read_bytes = std::min(from_caches.dram_read_bytes, real(site.seen.traced.lines) * model::line_bytes);
  from_caches.dram_write_bytes = std::min(from_caches.dram_write_bytes, sectors * model::sector_bytes);
  site.asked.add(from_caches);
}

void add_on_chip_traffic(const site_key& key, site_result& site, const site_plan& plan) {
  const double cost = real(site.seen.traffic.cost), turns = real(site.seen.turns);
  if (key.space == memory_space::constant) site.asked.constant_addresses = cost;
  if (key.space != memory_space::shared) return;
  const bool is_retried = plan.rewrite.kind == model::rewrite::form::retried;
  site.asked.l1_cycles = is_retried ? turns * retry_cycles : std::max(cost, turns);
  if (is_retried) site.asked.instructions = (turns - real(site.seen.traffic.requests)) * retry_instructions;
}

// A trip takes as long as its slowest load.
void add_waits(const timing_plan& plan, const std::map<std::uint32_t, waiting>& loads, const model::card& gpu) {
  for (const timing_plan::trip& trip : plan.trips) {
    double for_l2 = 0, for_dram = 0, executions = 0, weights = 0;
    const auto weight_of = [](const waiting& load) { return 0.1 + load.for_l2 + load.for_dram; };
    for (const auto& [site, copies] : trip.members) {
      const auto found = loads.find(site);
      if (found == loads.end()) continue;
      const waiting& load = found->second;
      executions = std::max(executions, real(load.site->seen.traffic.requests) / real(load.site->pieces.size()));
      for_l2 += copies * load.for_l2;
      for_dram += copies * load.for_dram;
      weights += weight_of(load);
    }
    const double time = (gpu.l1_latency + std::min(for_l2, 1.0) * (gpu.l2_latency - gpu.l1_latency) +
                         std::min(for_dram, 1.0) * (gpu.dram_latency - gpu.l2_latency));
    for (const auto& [site, copies] : trip.members) {
      if (const auto found = loads.find(site); found != loads.end())
        found->second.site->asked.add({.trips = 1, .trip_time = time},
                                      executions * trip.each * weight_of(found->second) / weights);
    }
  }
}

// The busiest address or slice sets the time, and each site is charged for its turns there.
void add_hot_atomics(site_results& sites, const timing_plan& plan, const model::card& gpu) {
  using turns = std::vector<std::uint64_t> traced_counts::*;
  const auto time_at = [&](const site_results::value_type& site, turns kind, std::size_t bucket) {
    const std::vector<std::uint64_t>& counts = site.second.seen.traced.*kind;
    const bool waits_for_last = kind == &traced_counts::sector_turns && plan.sites[site.first.site].is_float;
    return counts.empty() ? 0
                          : real(counts[bucket]) / (waits_for_last ? gpu.hot_float_atomics : gpu.hot_integer_atomics);
  };
  std::vector<site_results::value_type*> atomics;
  double all_turns = 0, sectors = 0;
  for (auto& site : sites) {
    if (site.second.seen.traced.sector_turns.empty()) continue;
    atomics.push_back(&site);
    all_turns += site.second.asked.l2_atomic_sectors;
    sectors = std::max(sectors, real(site.second.seen.sectors.size()));
  }
  if (atomics.empty()) return;
  std::tuple<double, bool, std::size_t> busiest{};
  double most_turns = 0;
  for (std::size_t bucket = 0; bucket < traced_counts::buckets; ++bucket) {
    double at_sector = 0, at_slice = 0, count = 0;
    for (const auto* site : atomics) {
      at_sector += time_at(*site, &traced_counts::sector_turns, bucket);
      at_slice += time_at(*site, &traced_counts::slice_turns, bucket);
      count += real(site->second.seen.traced.sector_turns[bucket]);
    }
    most_turns = std::max(most_turns, count);
    busiest = std::max(busiest, {std::max(at_sector, at_slice), at_sector > at_slice, bucket});
  }
  // Where there are more sectors than buckets, each bucket has its share of them without any queue.
  if (most_turns - (sectors > traced_counts::buckets ? all_turns / traced_counts::buckets : 0) < least_hot_turns)
    return;
  const auto [time, is_sector, bucket] = busiest;
  for (auto* site : atomics) {
    site->second.asked.hot_atomic_time =
        time_at(*site, is_sector ? &traced_counts::sector_turns : &traced_counts::slice_turns, bucket);
  }
}

// The instructions of a basic block are shared among its accesses, since a fix that saves an access saves them too.
void add_instructions(launch& result, launch_counts& counts, const timing_plan& plan, const model::card& gpu) {
  std::vector<std::vector<site_result*>> accesses(plan.blocks.size());
  for (auto& [key, site] : counts.sites) {
    if (!site.pieces.empty()) accesses[plan.sites[key.site].block].push_back(&site);
  }
  for (std::size_t i = 0; i < plan.blocks.size(); ++i) {
    const code_block& block = plan.blocks[i];
    const double passes = real(std::max(counts.passes[i], block.is_predicated && i > 0 ? counts.passes[i - 1] : 0));
    model::demand own{.instructions = passes * block.instructions, .run_time = passes * block.cycles / gpu.gigahertz};
    for (site_result* site : accesses[i]) site->asked.add(own, 1 / real(accesses[i].size()));
    if (accesses[i].empty()) result.timing.rest.add(own);
    result.timing.rest.add({.l1_cycles = block.shuffles, .run_time = block.copy_waits * gpu.dram_latency}, passes);
    if (passes > 0 && block.has_matrix_product) result.timing.doubt = "the tensor cores' time is not modelled";
  }
}

// Evenly spread blocks do not show what neighbouring blocks share, so an array's size stands in for that.
void bound_by_arrays(launch& result, const model::card& gpu) {
  const model::layout& spread = result.timing.spread;
  const double waves = spread.blocks / (gpu.multiprocessors * spread.resident_blocks), cached = gpu.l2_kib * 512.0;
  std::map<std::pair<std::uint64_t, bool>, double> moved;
  const auto bytes_of = [](const access& each) {
    return std::max(each.asked.dram_read_bytes, each.asked.dram_write_bytes);
  };
  for (const access& each : result.accesses) moved[{each.array.address, is_write(each.kind)}] += bytes_of(each);
  for (access& each : result.accesses) {
    const double size = real(each.array.bytes), bytes = moved[{each.array.address, is_write(each.kind)}];
    if (each.space != memory_space::global || bytes <= size || size == 0) continue;
    const bool is_swept_by_each_wave = size > cached && bytes >= waves * size;
    const double kept = each.spacing.kind == model::spacing::form::irregular
                            ? size + (bytes - size) * std::max(1 - cached / size, 0.0)
                            : size * (is_swept_by_each_wave ? std::max(waves, 1.0) : 1);
    for (double* part : {&each.asked.dram_read_bytes, &each.asked.dram_write_bytes, &each.asked.dram_seek_time})
      *part *= kept / bytes;
  }
}

std::string doubt_about_time(const launch& result, const model::card& gpu) {
  const auto any = [&](auto test) { return std::ranges::any_of(result.accesses, test); };
  const model::limit bound = result.timing.predicted.bound_by;
  if (!result.completed) return "the launch stopped early";
  if (!result.compiled.is_known) return "ptxas did not run";
  if (!result.target.starts_with("sm_" + std::to_string(gpu.architecture)))
    return "the code is for another architecture";
  if (any([](const access& each) { return each.array.is_on_host; }))
    return "the time to reach host memory is not modelled";
  if (!result.timing.doubt.empty()) return result.timing.doubt;
  if (bound == model::limit::issue) return "arithmetic bounds it, and is only counted roughly";
  if (result.is_sampled) return "it is scaled from a sample of the blocks";
  if (any([](const access& each) { return each.kind == operation::bulk_load; }) && bound != model::limit::dram &&
      bound != model::limit::launch)
    return "waits for bulk copies are not modelled";
  return {};
}

}  // namespace

void find_demands(launch& result, launch_counts& counts, const kernel_plan& plan, const model::card& gpu) {
  std::vector<double> lines(counts.caches.accounts.size());
  for (const auto& [key, site] : counts.sites) lines[account_of(key.site, key.space)] += real(site.seen.traced.lines);
  std::vector<bool> is_paid(lines.size());
  std::map<std::uint32_t, waiting> loads;
  for (auto& [key, site] : counts.sites) {
    site.asked = site.seen.traced.asked;
    add_on_chip_traffic(key, site, plan.sites[key.site]);
    if (site.seen.traced.lines == 0) continue;
    const std::uint32_t number = account_of(key.site, key.space);
    const model::cache_account& account = counts.caches.accounts[number];
    const double share = real(site.seen.traced.lines) / lines[number];
    add_cache_traffic(site, account, share);
    is_paid[number] = true;
    if (key.kind == operation::load || key.kind == operation::atomic || key.kind == operation::texture) {
      loads[key.site] = {&site, waiting_share(account.lines_waiting_for_l2 * share, site.seen),
                         waiting_share(account.lines_waiting_for_dram * share, site.seen)};
    }
  }
  timing& made = result.timing;
  // Prefetches are no accesses.
  for (std::size_t i = 0; i < is_paid.size(); ++i) made.rest.add(counts.caches.accounts[i].asked, is_paid[i] ? 0 : 1);
  add_waits(plan.timing, loads, gpu);
  add_hot_atomics(counts.sites, plan.timing, gpu);
  add_instructions(result, counts, plan.timing, gpu);

  // Each store has been charged for its write-back, but some of those happen in a later launch, and some of this
  // launch's are an earlier one's.
  made.deferred = counts.caches.written_back;
  model::demand all = made.rest;
  for (const model::cache_account& each : counts.caches.accounts) made.deferred.add(each.owed, -1);
  for (const auto& [key, site] : counts.sites) all.add(site.asked);
  made.spread.slowest_warp =
      1 + (counts.caches.slowest_warp - 1) * (all.trips > 0 ? all.trip_time / (all.run_time + all.trip_time) : 0);
  made.spread.slowest_block = counts.caches.slowest_block;
}

void predict_time(launch& result, const model::card& gpu) {
  timing& made = result.timing;
  double copied = 0, loaded = 0;
  for (const access& each : result.accesses) {
    if (each.space != memory_space::global || is_write(each.kind)) continue;
    (each.kind == operation::async_load || each.kind == operation::bulk_load ? copied : loaded) +=
        real(each.traffic.cost);
  }
  made.spread.copies_ahead = copied > loaded;
  if (result.is_sampled) {
    const double times = made.spread.blocks / real(result.blocks_run);
    for (access& each : result.accesses) each.asked.scale(times);
    made.rest.scale(times);
    made.deferred = {};
    bound_by_arrays(result, gpu);
  }
  const model::demand all = actual_demand(demand_of(result), result);
  made.predicted = model::predict(all, made.spread, gpu);
  made.doubt = doubt_about_time(result, gpu);
}

}  // namespace warpmem::profile
