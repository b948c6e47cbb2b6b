#include "hazards/record.hpp"

#include <thread>

namespace warpmem::hazards {

void line_history::wait_for_lock() {
  while (std::atomic_ref(is_locked_).exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
}

void line_history::grow() {
  const unsigned count = size_, before = capacity(), writes = end_of_writes();
  // Forgetting can only hide a race.
  if (before == max_records) {
    for (record& each : records().first(count / 2)) each.bytes = 0;
    return drop_empty();
  }
  const unsigned after = std::min(before + std::max(before / 2, 2U), max_records);
  budget::take(after * sizeof(record));
  auto* larger = static_cast<record*>(std::malloc(after * sizeof(record)));
  if (larger == nullptr) throw std::bad_alloc();
  std::ranges::copy(records(), larger);
  release();
  heap_ = {larger, after, writes};
  is_on_heap_ = true;
  size_ = count;
}

void line_history::release() {
  if (!is_on_heap_) return;
  std::free(heap_.records);
  budget::give_back(heap_.capacity * sizeof(record));
  is_on_heap_ = false;
  size_ = 0;
}

}  // namespace warpmem::hazards
