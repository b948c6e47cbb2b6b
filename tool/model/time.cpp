#include "model/time.hpp"

#include <algorithm>
#include <cmath>

namespace warpmem::model {
namespace {

// These were fitted to benchmarks/explain/accuracy/fitted.cu, and serve every card.
constexpr double launch_time = 2400;  // nanoseconds, as Nsight Compute times a kernel that does nothing
constexpr double block_cycles = 340, warp_start_cycles = 14;  // from one block's end until its successor runs
constexpr double latency_under_load = 1.05;
constexpr double issues_a_cycle = 3.2;  // of the four that a multiprocessor could make
constexpr double sharpness_growth = 0.22;
// A warp that does not wait for its loads keeps the memory as busy as this many that do.
constexpr double warps_a_copying_warp = 16;

// A line costs something, and so does each of its sectors. The rates of whole lines and of lone sectors give both.
double line_time(double lines, double sectors, double sector_rate, double lone_rate) {
  const double a_sector = (4 / sector_rate - 1 / lone_rate) / 3;
  return lines * (1 / lone_rate - a_sector) + sectors * a_sector;
}

double dram_time(const demand& asked, const layout& spread, const card& gpu) {
  const double read = asked.dram_read_bytes, written = asked.dram_write_bytes, copied = std::min(read, written);
  const double copying = 2 * copied / gpu.dram_copy_bytes;
  const double rest = (read - copied) / gpu.dram_read_bytes + (written - copied) / gpu.dram_write_bytes;
  // Ways that are set aside leave too few for the writes that wait behind reads.
  return std::max(copying + rest + asked.dram_seek_time,
                  copying * gpu.copy_time_by_set_aside.at(spread.set_aside_ways));
}

// `busiest` is the share of the work that the busiest multiprocessor has. Reads and writes go opposite ways.
double l2_time(const demand& asked, double busiest, const card& gpu) {
  const double reads =
      line_time(asked.l2_read_lines, asked.l2_read_sectors, gpu.l2_read_sectors, gpu.l2_scattered_reads);
  const double writes =
      line_time(asked.l2_write_lines, asked.l2_write_sectors, gpu.l2_write_sectors, gpu.l2_scattered_writes) +
      asked.l2_partial_sectors * (1 / gpu.l2_partial_writes - 1 / gpu.l2_scattered_writes) +
      line_time(asked.l2_atomic_lines, asked.l2_atomic_sectors, gpu.l2_atomic_sectors, gpu.l2_scattered_atomics);
  return std::max({std::hypot(reads, writes), busiest * asked.l2_read_sectors / gpu.port_read_sectors,
                   busiest * (asked.l2_write_sectors + asked.l2_atomic_sectors) / gpu.port_write_sectors});
}

// Only so many blocks run at once, and each takes its time however idle the memory is.
double latency_time(const demand& asked, const layout& spread, const card& gpu) {
  const double block = (block_cycles + warp_start_cycles * spread.block_warps) / gpu.gigahertz +
                       latency_under_load * (asked.run_time + asked.trip_time) / (spread.blocks * spread.block_warps) *
                           spread.slowest_warp;
  return block * std::max(spread.blocks / (gpu.multiprocessors * spread.resident_blocks), spread.slowest_block);
}

}  // namespace

prediction predict(const demand& asked, const layout& spread, const card& gpu) {
  const double blocks_of_busiest = std::max(std::ceil(spread.blocks / gpu.multiprocessors), spread.slowest_block);
  const double busiest = blocks_of_busiest / spread.blocks;
  prediction result;
  const auto bound = [&](limit which) -> double& { return result.bounds[static_cast<std::size_t>(which)]; };
  bound(limit::dram) = dram_time(asked, spread, gpu);
  bound(limit::l2) = l2_time(asked, busiest, gpu);
  bound(limit::l1) = busiest * asked.l1_cycles / gpu.gigahertz;
  bound(limit::atomics) = asked.hot_atomic_time;
  bound(limit::constant) = busiest * asked.constant_addresses / gpu.constant_addresses;
  bound(limit::issue) = busiest * asked.instructions / issues_a_cycle / gpu.gigahertz;
  bound(limit::latency) = latency_time(asked, spread, gpu);

  // One warp meets the resources in turn, and their times add up. Many keep all busy at once, and the longest decides.
  const double warps = spread.block_warps * std::min(spread.resident_blocks, blocks_of_busiest);
  const double sharpness = std::pow(warps * (spread.copies_ahead ? warps_a_copying_warp : 1), sharpness_growth);
  const double longest = std::ranges::max(result.bounds);
  double sum = 0;
  for (const double each : result.bounds) sum += std::pow(each / longest, sharpness);

  bound(limit::blocks) = spread.blocks / gpu.blocks;
  bound(limit::launch) = launch_time;
  result.nanoseconds = launch_time + std::max(longest * std::pow(sum, 1 / sharpness), bound(limit::blocks));
  result.bound_by = static_cast<limit>(std::ranges::max_element(result.bounds) - result.bounds.begin());
  return result;
}

double steady_nanoseconds(demand asked, layout spread, const card& gpu) {
  constexpr double many_blocks = 1e9;
  const double times = many_blocks / spread.blocks;
  asked.scale(times);
  spread.blocks = many_blocks;
  return (predict(asked, spread, gpu).nanoseconds - launch_time) / times;
}

}  // namespace warpmem::model
