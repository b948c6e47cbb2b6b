#include "hazards/vector_clock.hpp"

#include <bit>

#include "hazards/budget.hpp"

namespace warpmem::hazards {

struct vector_clock::node {
  using pointer = std::shared_ptr<const node>;
  static constexpr std::int64_t heap_bytes = 80;

  node(std::uint64_t key, std::uint32_t time) : prefix(key), time(time) { budget::take(heap_bytes); }
  node(std::uint64_t key, std::uint64_t bit, pointer low, pointer high)
      : prefix(key & ~(2 * bit - 1)), bit(bit), low(std::move(low)), high(std::move(high)) {
    budget::take(heap_bytes);
  }
  ~node() { budget::give_back(heap_bytes); }
  node(const node&) = delete;
  node& operator=(const node&) = delete;

  [[nodiscard]] bool covers(std::uint64_t key) const { return (bit == 0 ? key : key & ~(2 * bit - 1)) == prefix; }

  // Returns one of the two wherever that holds the result, so that later joins find the same node on both sides.
  static pointer merge(const pointer& a, const pointer& b) {
    if (a == b) return a;
    if (a->bit < b->bit) return merge(b, a);
    if (!a->covers(b->prefix)) {
      const std::uint64_t bit = std::bit_floor(a->prefix ^ b->prefix);
      const bool is_a_high = (a->prefix & bit) != 0;
      return std::make_shared<const node>(a->prefix, bit, is_a_high ? b : a, is_a_high ? a : b);
    }
    if (a->bit == 0) return a->time > b->time ? a : b;
    const bool is_level = a->bit == b->bit, is_high = (b->prefix & a->bit) != 0;
    pointer low = is_level ? merge(a->low, b->low) : is_high ? a->low : merge(a->low, b);
    pointer high = is_level ? merge(a->high, b->high) : is_high ? merge(a->high, b) : a->high;
    if (is_level && low == b->low && high == b->high) return b;
    if (low == a->low && high == a->high) return a;
    return std::make_shared<const node>(a->prefix, a->bit, std::move(low), std::move(high));
  }

  std::uint64_t prefix;   // a leaf's whole key
  std::uint64_t bit = 0;  // that tells the two sides apart; 0 in a leaf
  std::uint32_t time = 0;
  pointer low, high;
};

std::uint32_t vector_clock::at(std::uint64_t key) const {
  const node* each = root_.get();
  while (each != nullptr && each->bit != 0) each = ((key & each->bit) != 0 ? each->high : each->low).get();
  return each != nullptr && each->prefix == key ? each->time : 0;
}

void vector_clock::raise(std::uint64_t key, std::uint32_t time) {
  if (time <= at(key)) return;
  const auto leaf = std::make_shared<const node>(key, time);
  root_ = root_ == nullptr ? leaf : node::merge(root_, leaf);
}

void vector_clock::join_different(const vector_clock& other) {
  root_ = root_ == nullptr ? other.root_ : node::merge(root_, other.root_);
}

}  // namespace warpmem::hazards
