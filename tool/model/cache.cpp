#include "model/cache.hpp"

#include <algorithm>
#include <utility>

#include "model/card.hpp"

namespace warpmem::model {

void cache::reset(std::uint64_t lines, unsigned level) {
  capacity_ = lines;
  level_ = level;
  const std::uint64_t held = std::max<std::uint64_t>(lines >> level, 1), sets = (held + l2_ways - 1) / l2_ways;
  ways_ = (held + sets / 2) / sets;
  used_.assign(sets, 0);
  if (lines_.size() < sets * ways_) lines_.resize(sets * ways_);
}

void cache::raise_level(unsigned level) {
  // By age, so that the youngest go in last.
  std::vector<cached_line> kept;
  for (unsigned age = ways_; age-- > 0;) {
    for (std::size_t set = 0; set < used_.size(); ++set) {
      const cached_line& each = lines_[set * ways_ + age];
      if (age < used_[set] && is_sampled(each.number, level)) kept.push_back(each);
    }
  }
  reset(capacity_, level);
  for (cached_line evicted; const cached_line& each : kept) insert(each.number, evicted) = each;
}

// A GPU's hash spreads an array evenly over the sets, and so must this, or a pinned one would overflow some. Each
// stretch that covers them once starts at a random set, so that no stride keeps to a few. A pair of pages shares its
// sets.
std::size_t cache::index_of(std::uint64_t number) const {
  const std::uint64_t place = (number / (2 * page_lines) * page_lines + number % page_lines) >> level_;
  return (place + mix(place / used_.size())) % used_.size();
}

std::span<cached_line> cache::set_of(std::uint64_t number) {
  const std::size_t set = index_of(number);
  return {&lines_[set * ways_], used_[set]};
}

cached_line* cache::find(std::uint64_t number) {
  const std::span<cached_line> set = set_of(number);
  const auto found = std::ranges::find(set, number, &cached_line::number);
  if (found == set.end()) return nullptr;
  const cached_line line = *found;
  std::move_backward(set.begin(), found, found + 1);
  return &(set[0] = line);
}

cached_line& cache::insert(std::uint64_t number, cached_line& evicted) {
  const std::size_t index = index_of(number);
  cached_line* set = &lines_[index * ways_];
  unsigned victim = used_[index];
  if (victim < ways_) {
    ++used_[index];
  } else {
    // The oldest of the lowest priority.
    const auto worth = [&](unsigned way) {
      return set[way].rank == priority::first ? 0 : set[way].rank == priority::normal ? 1 : 2;
    };
    victim = 0;
    for (unsigned way = 1; way < ways_; ++way) victim = worth(way) <= worth(victim) ? way : victim;
    evicted = set[victim];
  }
  std::move_backward(set, set + victim, set + victim + 1);
  set[0] = cached_line();
  set[0].number = number;
  return set[0];
}

void cache::demote_all() {
  for (cached_line& each : lines_) {
    if (each.rank == priority::last) each.rank = priority::normal;
  }
}

}  // namespace warpmem::model
