// A set-associative cache of 128-byte lines that holds only a sample of the lines, in as large a part of its room.
//
// At level n the sample is one line in 2^n, chosen by its address. It is then as crowded as the whole cache would be,
// so its misses times 2^n estimate those of the whole, at a fraction of the time and memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpmem::model {

inline std::uint64_t mix(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return (value ^ value >> 29) * 0xbf58476d1ce4e5b9 >> 24;
}

// Each aligned group of 16 lines has all 16 values in the low bits, so a sample of an array is even, and no stride
// falls wholly inside it or outside.
inline std::uint64_t sample_key(std::uint64_t line) { return mix(line / 16) ^ line % 16; }

inline bool is_sampled(std::uint64_t line, unsigned level) {
  return (sample_key(line) & ((std::uint64_t{1} << level) - 1)) == 0;
}

// Of each aligned pair of such pages, one is at home in each half of L2.
inline constexpr unsigned page_lines = 32;

enum class priority : std::uint8_t { normal, first, last };

struct cached_line {
  std::uint64_t number = 0;
  std::uint32_t written = 0;  // a bit for each 4 bytes that DRAM does not have yet
  std::uint16_t arrival = 0;  // the low bits of the time of its last fill
  std::uint8_t valid = 0;     // a bit for each sector
  priority rank : 2 = priority::normal;
  bool is_from_dram : 1 = false;  // its last fill was
  bool is_alone : 1 = false;      // it was written without its neighbours
};

class cache {
 public:
  // Makes it empty.
  void reset(std::uint64_t lines, unsigned level);
  // Drops the lines that are not in the smaller sample.
  void raise_level(unsigned level);

  // A line that is found becomes the most recently used. Null if it is not there.
  cached_line* find(std::uint64_t number);
  // Adds a line that is not there. `evicted` gets the one that makes room, if any.
  cached_line& insert(std::uint64_t number, cached_line& evicted);

  // The lines that compete with this one, the most recently used first.
  std::span<cached_line> set_of(std::uint64_t number);
  [[nodiscard]] unsigned ways() const { return ways_; }

  void demote_all();

 private:
  [[nodiscard]] std::size_t index_of(std::uint64_t number) const;

  std::uint64_t capacity_ = 0;
  unsigned level_ = 0, ways_ = 0;
  std::vector<std::uint8_t> used_;  // for each set
  std::vector<cached_line> lines_;
};

}  // namespace warpmem::model
