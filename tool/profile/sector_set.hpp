#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace warpmem::profile {

// A set of sector numbers, one bit each. Its size follows the memory touched, never the number of accesses.
class sector_set {
 public:
  // A moved map keeps its pages' addresses, and a copy would not.
  sector_set() = default;
  sector_set(sector_set&&) = default;

  // Adds base + offset for each offset.
  void insert(std::uint64_t base, std::span<const std::uint64_t> offsets) {
    for (const std::uint64_t offset : offsets) {
      const std::uint64_t sector = base + offset, number = sector / page_size;
      auto& [cached_number, cached] = recent_[number % recent_.size()];
      if (cached == nullptr || cached_number != number) {
        cached_number = number;
        cached = &pages_[number];
      }
      (*cached)[sector % page_size] = true;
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
  static constexpr std::size_t page_size = 16384;
  using page = std::bitset<page_size>;
  std::unordered_map<std::uint64_t, page> pages_;
  std::array<std::pair<std::uint64_t, page*>, 32> recent_{};
};

}  // namespace warpmem::profile
