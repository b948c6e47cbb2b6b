// What some code asks of each part of a GPU. Demands add up, so a launch's is the sum of its accesses' and the rest.
#pragma once

#include <array>

namespace warpmem::model {

struct demand {
  double instructions = 0;  // issue slots
  double l1_cycles = 0;     // of the pipe that serves L1, shared memory and shuffles
  double constant_addresses = 0;
  double l2_read_lines = 0, l2_read_sectors = 0;
  double l2_write_lines = 0, l2_write_sectors = 0, l2_partial_sectors = 0;
  double l2_atomic_lines = 0, l2_atomic_sectors = 0;
  double hot_atomic_time = 0;  // nanoseconds at the busiest address
  double dram_read_bytes = 0, dram_write_bytes = 0;
  double dram_seek_time = 0;  // nanoseconds that small transfers take beyond their bytes
  // Summed over the warps, as they would be on an idle GPU.
  double run_time = 0;              // nanoseconds, apart from waits for global memory
  double trips = 0, trip_time = 0;  // those waits, and their nanoseconds

  static constexpr auto members() {
    return std::array{
        &demand::instructions,     &demand::l1_cycles,         &demand::constant_addresses, &demand::l2_read_lines,
        &demand::l2_read_sectors,  &demand::l2_write_lines,    &demand::l2_write_sectors,   &demand::l2_partial_sectors,
        &demand::l2_atomic_lines,  &demand::l2_atomic_sectors, &demand::hot_atomic_time,    &demand::dram_read_bytes,
        &demand::dram_write_bytes, &demand::dram_seek_time,    &demand::run_time,           &demand::trips,
        &demand::trip_time};
  }

  void add(const demand& other, double times = 1) {
    for (const auto member : members()) this->*member += times * other.*member;
  }
  void scale(double factor) {
    for (const auto member : members()) this->*member *= factor;
  }
  void serialize(auto& archive) {
    for (const auto member : members()) archive(this->*member);
  }
};
static_assert(sizeof(demand) == demand::members().size() * sizeof(double));

}  // namespace warpmem::model
