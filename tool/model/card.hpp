// What the model of time knows of a GPU. benchmarks/explain/calibrate.cu measures it, and prints a file for cards/.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace warpmem::model {

inline constexpr unsigned l2_ways = 16;

// Rates are for each nanosecond, and latencies in nanoseconds.
struct card {
  std::string_view name;  // that of its file
  unsigned architecture;
  unsigned multiprocessors;
  unsigned l1_kib;  // with the shared memory
  unsigned l2_kib;
  double gigahertz;
  double blocks;  // that it can start

  double dram_read_bytes, dram_write_bytes, dram_copy_bytes;
  double dram_scattered_reads, dram_scattered_writes;  // of one sector each, at random

  double l2_read_sectors, l2_write_sectors;  // in whole lines
  double l2_scattered_reads, l2_scattered_writes;
  double l2_partial_writes;  // scattered, and of a part of the sector
  double l2_scattered_atomics, l2_atomic_sectors;
  double hot_float_atomics, hot_integer_atomics;  // on one address

  // Of one multiprocessor.
  double port_read_sectors, port_write_sectors;
  double constant_addresses;

  double l1_latency, l2_latency, dram_latency;
  // How much longer a copy takes when so many of L2's ways are set aside.
  std::array<double, l2_ways> copy_time_by_set_aside;
};

std::span<const card> cards();

// Null for an unknown name.
const card* find_card(std::string_view name);

inline constexpr std::string_view default_card = "h100";

}  // namespace warpmem::model
