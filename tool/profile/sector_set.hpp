#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace warpmem::profile {

// A set of sector numbers, one bit each. Its size follows the memory touched, never the number of accesses.
class sector_set {
 public:
  // Adds base + offset for each offset.
  void insert(std::uint64_t base, std::span<const std::uint64_t> offsets) {
    page* current = nullptr;
    std::uint64_t current_number = 0;
    for (const std::uint64_t offset : offsets) {
      const std::uint64_t sector = base + offset;
      if (current == nullptr || sector / page_size != current_number) {
        current_number = sector / page_size;
        current = &pages_[current_number];
      }
      (*current)[sector % page_size] = true;
    }
  }

  void merge(const sector_set& other) {
    for (const auto& [number, bits] : other.pages_) pages_[number] |= bits;
  }

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t total = 0;
    for (const auto& [number, bits] : pages_) total += bits.count();
    return total;
  }

 private:
  static constexpr std::size_t page_size = 4096;
  using page = std::bitset<page_size>;
  std::unordered_map<std::uint64_t, page> pages_;
};

}  // namespace warpmem::profile
