// The history of memory: for each line of 64 bytes, the accesses that a later one may still race with.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "hazards/places.hpp"
#include "hazards/stream_order.hpp"

namespace warpmem::hazards {

using executor::lane_mask, executor::lanes_of, executor::warp_size;

inline constexpr unsigned line_bytes = 64;
using byte_mask = std::uint64_t;  // of a line

// `count` is from 1 to 64 - first.
inline byte_mask bytes_from(unsigned first, unsigned count) { return ~byte_mask{0} >> (line_bytes - count) << first; }
inline lane_mask lane_bit(unsigned lane) { return lane_mask{1} << lane; }

// Calls `visit(line's address, bytes)` for each line of a range.
template <class Visit>
void for_each_line(std::uint64_t address, std::uint64_t size, Visit visit) {
  for (const std::uint64_t end = address + size; address < end;) {
    const unsigned first = address % line_bytes, count = std::min<std::uint64_t>(line_bytes - first, end - address);
    visit(address - first, bytes_from(first, count));
    address += count;
  }
}

// What the lanes of one warp did to a line. A coalesced access is one record, which keeps the checks fast and small.
struct record {
  // Below these, the shape is a shift: lane `lanes + (byte >> shape)` touched each byte.
  static constexpr unsigned lane_set = 6;  // each lane of the mask `lanes` touched all the bytes
  static constexpr unsigned copy = 7;      // a transfer did, or a copy that signalled the mbarrier at `lanes`

  byte_mask bytes;
  serial block;
  std::uint32_t lanes;
  std::uint32_t time;  // on the block's clock
  std::uint32_t place : place_bits;
  std::uint32_t warp : 5;
  std::uint32_t shape : 3;
  // Its thread had taken a lock, and had had no fence of that scope since.
  std::uint32_t lacks_block_fence : 1 = 0, lacks_device_fence : 1 = 0;
  std::uint32_t reads_own_store : 1 = 0;  // so another thread's store of that value changes nothing

  // The lanes that touched any of `some`, which are among the record's bytes. A copy counts as lane 0.
  [[nodiscard]] lane_mask lanes_at(byte_mask some) const {
    if (shape >= lane_set) return shape == copy ? 1 : lanes;
    lane_mask found = 0;
    while (some != 0) {
      const unsigned lane = lanes + (std::countr_zero(some) >> shape);
      found |= lane_bit(lane);
      some &= ~bytes_of(lane);
    }
    return found;
  }
  [[nodiscard]] byte_mask bytes_of(unsigned lane) const {
    return shape >= lane_set ? bytes : bytes & bytes_from((lane - lanes) << shape, 1U << shape);
  }
  [[nodiscard]] bool is_of_warp(const record& other) const {
    return block == other.block && warp == other.warp && shape != copy && other.shape != copy;
  }
  // Whether each byte that both have was touched by the same lanes in both.
  [[nodiscard]] bool has_lanes_of(const record& other) const {
    return is_of_warp(other) && shape == other.shape && lanes == other.lanes;
  }
};
static_assert(sizeof(record) == 24);

// Accesses of one kind cannot race with each other.
enum class access_class : std::uint8_t { other, read, atomic };

// The records of a line, oldest first. All zeros is an empty one, and its owner calls release().
class line_history {
 public:
  static constexpr unsigned max_records = 1 << 15;

  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ == capacity(); }
  [[nodiscard]] unsigned capacity() const { return is_on_heap_ ? heap_.capacity : inline_.size(); }
  std::span<record> records() { return {is_on_heap_ ? heap_.records : inline_.data(), size_}; }

  // No record from here on is a write.
  [[nodiscard]] unsigned end_of_writes() const {
    return is_on_heap_ ? std::min<unsigned>(heap_.end_of_writes, size_) : size_;
  }

  void push(const record& added, bool writes) {
    if (is_full()) grow();
    if (is_on_heap_) heap_.end_of_writes = writes ? size_ + 1 : end_of_writes();
    records().data()[size_++] = added;
  }
  // Drops the records from `first` on that have no bytes left.
  void drop_empty(unsigned first = 0) {
    const std::span<record> all = records();
    const unsigned writes = end_of_writes();
    size_ = first;
    for (unsigned i = first; i < all.size(); ++i) {
      if (all[i].bytes != 0) all[size_++] = all[i];
      if (i + 1 == writes && is_on_heap_) heap_.end_of_writes = size_;
    }
  }
  void clear() { size_ = 0; }
  void grow();
  void release();

  void lock() {
    if (std::atomic_ref(is_locked_).exchange(1, std::memory_order_acquire) != 0) wait_for_lock();
  }
  void unlock() { std::atomic_ref(is_locked_).store(0, std::memory_order_release); }

  // The launch, or in shared memory the span between barriers, that the rest is about.
  std::uint32_t stamp;
  // What is true of every record that is not sure to be ordered before that.
  bool has_only_reads : 1, has_only_strong : 1;
  access_class saturated_class : 2;

 private:
  void wait_for_lock();

  bool is_on_heap_ : 1;
  std::uint8_t is_locked_;
  std::uint16_t size_;

 public:
  // Bytes with two accesses of that class that nothing can order. Whatever races with a third races with one of those.
  byte_mask saturated;

 private:
  struct heap_block {
    record* records;
    unsigned capacity, end_of_writes;
  };
  union {
    std::array<record, 2> inline_;
    heap_block heap_;
  };
};
static_assert(sizeof(line_history) == line_bytes);

}  // namespace warpmem::hazards
