// Which bytes of a piece of memory have been written: a bit for each.
#pragma once

#include "hazards/record.hpp"

namespace warpmem::hazards {

// Workers may use one at the same time.
class written_bytes {
 public:
  // For the addresses from `first` on.
  written_bytes(std::uint64_t first, std::uint64_t size)
      : first_line_(first / line_bytes), lines_((first % line_bytes + size) / line_bytes + 1) {}

  [[nodiscard]] byte_mask of_line(std::uint64_t address) const { return word(address).load(std::memory_order_relaxed); }
  // The unwritten ones among `count` bytes, of which there are 64 at most. The first is the lowest bit.
  [[nodiscard]] byte_mask missing(std::uint64_t address, unsigned count) const {
    const unsigned first = address % line_bytes;
    byte_mask written = of_line(address) >> first;
    if (first + count > line_bytes) written |= of_line(address + line_bytes) << (line_bytes - first);
    return ~written & bytes_from(0, count);
  }

  void add(std::uint64_t line, byte_mask bytes) {
    if ((bytes & ~of_line(line)) == 0) return;
    if (bytes == ~byte_mask{0}) return word(line).store(bytes, std::memory_order_relaxed);
    word(line).fetch_or(bytes, std::memory_order_relaxed);
  }
  void remove(std::uint64_t address) { word(address).fetch_and(~bytes_from(address % line_bytes, 1)); }
  void add_range(std::uint64_t address, std::uint64_t size) {
    for_each_line(address, size, [&](std::uint64_t line, byte_mask bytes) { add(line, bytes); });
  }
  // A copy is no use, so its target is as written as its source. Null stands for memory that is all written.
  void copy(std::uint64_t to, const written_bytes* source, std::uint64_t from, std::uint64_t size) {
    for_each_line(to, size, [&](std::uint64_t line, byte_mask bytes) {
      const unsigned first = std::countr_zero(bytes);
      const byte_mask lost =
          source != nullptr ? source->missing(from + (line + first - to), std::popcount(bytes)) << first : 0;
      add(line, bytes & ~lost);
      if ((of_line(line) & lost) != 0) word(line).fetch_and(~lost);
    });
  }
  void clear() { std::ranges::fill(lines_, 0); }

 private:
  [[nodiscard]] std::atomic_ref<byte_mask> word(std::uint64_t address) const {
    return std::atomic_ref(lines_[address / line_bytes - first_line_]);
  }

  std::uint64_t first_line_;
  zeroed_array<byte_mask> lines_;
};

}  // namespace warpmem::hazards
