// What the checks keep for one allocation in global memory.
#pragma once

#include <functional>
#include <optional>

#include "hazards/memory_range.hpp"
#include "hazards/written_bytes.hpp"

namespace warpmem::hazards {

inline constexpr unsigned page_bytes = 4096;

class allocation_shadow {
 public:
  explicit allocation_shadow(memory_range of);
  ~allocation_shadow();
  allocation_shadow(const allocation_shadow&) = delete;
  allocation_shadow& operator=(const allocation_shadow&) = delete;

  [[nodiscard]] bool contains(std::uint64_t address) const { return address - range.address < range.size; }
  [[nodiscard]] std::byte* host(std::uint64_t address) const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uint64_t>(range.host) + address - range.address);
  }

  [[nodiscard]] std::size_t pages() const { return pages_.size(); }
  [[nodiscard]] std::size_t page_of(std::uint64_t address) const { return (address - first_page_) / page_bytes; }
  [[nodiscard]] std::uint64_t address_of(std::size_t page) const { return first_page_ + page * page_bytes; }
  // Empty if nothing has touched the page.
  [[nodiscard]] std::span<line_history> lines_of(std::size_t page) const;

  // For the work whose first serial is `by`. Any worker may call this.
  line_history& line(std::uint64_t address, serial by) {
    page& found = pages_[page_of(address)];
    if (std::atomic_ref(found.touched_by).load(std::memory_order_acquire) != by) touch(found, by);
    return found.lines[address % page_bytes / line_bytes];
  }

  // Notes that the current work uses the memory.
  void add_user(const stream_order& order);
  [[nodiscard]] bool has_user_beside_current(const stream_order& order) const;
  [[nodiscard]] bool has_pending_user(const stream_order& order) const;

  const memory_range range;
  std::optional<written_bytes> written;  // nothing where all counts as written
  serial allocated_by = 0;               // if a stream allocated it
  // Called when a piece of work first touches a page. May be empty.
  std::function<void(std::size_t page)> on_touch;

 private:
  struct page {
    line_history* lines;
    serial touched_by;
  };

  void touch(page& found, serial by);
  [[nodiscard]] std::size_t lines_in(std::size_t page) const;

  std::uint64_t first_page_;
  zeroed_array<page> pages_;
  std::mutex lock_;
  std::map<std::uint32_t, std::uint32_t> users_;  // the last tick of each timeline
};

}  // namespace warpmem::hazards
