#include "hazards/allocation_shadow.hpp"

namespace warpmem::hazards {

allocation_shadow::allocation_shadow(memory_range of)
    : range(std::move(of)),
      first_page_(range.address / page_bytes * page_bytes),
      pages_((range.address + range.size - first_page_ + page_bytes - 1) / page_bytes) {
  budget::take(sizeof *this);
  if (range.starts_unwritten) written.emplace(range.address, range.size);
}

allocation_shadow::~allocation_shadow() {
  budget::give_back(sizeof *this);
  for (std::size_t i = 0; i < pages(); ++i) {
    for (line_history& each : lines_of(i)) each.release();
    budget::give_back(lines_of(i).size_bytes());
    std::free(pages_[i].lines);
  }
}

std::size_t allocation_shadow::lines_in(std::size_t page) const {
  const std::uint64_t bytes = std::min<std::uint64_t>(range.address + range.size - address_of(page), page_bytes);
  return (bytes + line_bytes - 1) / line_bytes;
}

std::span<line_history> allocation_shadow::lines_of(std::size_t page) const {
  return {pages_[page].lines, pages_[page].lines != nullptr ? lines_in(page) : 0};
}

void allocation_shadow::touch(page& found, serial by) {
  const std::size_t index = &found - pages_.data();
  const std::scoped_lock held(lock_);
  if (found.touched_by == by) return;
  if (found.lines == nullptr) {
    const std::size_t count = lines_in(index);
    budget::take(count * sizeof(line_history));
    void* made = std::aligned_alloc(line_bytes, count * sizeof(line_history));
    if (made == nullptr) throw std::bad_alloc();
    found.lines = static_cast<line_history*>(std::memset(made, 0, count * sizeof(line_history)));
  }
  if (on_touch) on_touch(index);
  std::atomic_ref(found.touched_by).store(by, std::memory_order_release);
}

void allocation_shadow::add_user(const stream_order& order) {
  users_[order.running().timeline] = order.running().tick;
  // Each launch of a graph with branches starts new timelines.
  if (std::has_single_bit(users_.size())) {
    std::erase_if(users_, [&](const auto& each) { return !order.is_pending(each.first, each.second); });
  }
}

bool allocation_shadow::has_user_beside_current(const stream_order& order) const {
  return std::ranges::any_of(users_,
                             [&](const auto& each) { return !order.precedes_current(each.first, each.second); });
}

bool allocation_shadow::has_pending_user(const stream_order& order) const {
  return std::ranges::any_of(users_, [&](const auto& each) { return order.is_pending(each.first, each.second); });
}

}  // namespace warpmem::hazards
