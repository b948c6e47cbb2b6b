#pragma once

#include <array>
#include <bit>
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
      std::uint64_t& bits = word((base + offset) / 64);
      const std::uint64_t bit = std::uint64_t{1} << (base + offset) % 64;
      if ((bits & bit) == 0) bits |= bit;  // most are there already, and scattered stores would stall the next loads
    }
  }

  // Adds base + i for each bit i that is set.
  void insert_near(std::uint64_t base, std::uint64_t bits) {
    word(base / 64) |= bits << base % 64;
    if (const std::uint64_t rest = bits >> 1 >> (63 - base % 64); rest != 0) word(base / 64 + 1) |= rest;
  }

  void merge(const sector_set& other) {
    for (const auto& [number, words] : other.pages_) {
      page& own = pages_[number];
      for (std::size_t i = 0; i < page_words; ++i) own[i] |= words[i];
    }
  }

  [[nodiscard]] std::uint64_t size() const {
    return count([](std::uint64_t bits) { return bits; });
  }

  // The aligned pairs of which it has one or both.
  [[nodiscard]] std::uint64_t pairs() const {
    return count([](std::uint64_t bits) { return (bits | bits >> 1) & 0x5555555555555555; });
  }

 private:
  template <class Select>
  [[nodiscard]] std::uint64_t count(Select select) const {
    std::uint64_t total = 0;
    for (const auto& [number, words] : pages_) {
      for (const std::uint64_t each : words) total += each == 0 ? 0 : std::popcount(select(each));
    }
    return total;
  }

  static constexpr std::size_t page_words = 256;
  using page = std::array<std::uint64_t, page_words>;
  struct shortcut {
    std::uint64_t number = ~std::uint64_t{0};
    page* words = nullptr;
  };

  std::uint64_t& word(std::uint64_t index) {
    const std::uint64_t number = index / page_words;
    shortcut& recent = recent_[number % recent_.size()];
    if (recent.number != number) [[unlikely]]
      recent = {number, &pages_[number]};
    return (*recent.words)[index % page_words];
  }

  std::unordered_map<std::uint64_t, page> pages_;
  std::array<shortcut, 32> recent_;
};

}  // namespace warpmem::profile
