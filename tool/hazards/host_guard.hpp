// Finds the host's accesses to pinned or managed memory that pending work uses. The host's code is not instrumented,
// so those pages are protected, and the runtime passes each fault on.
#pragma once

#include <set>

#include "hazards/context.hpp"

namespace warpmem::hazards {

class host_guard {
 public:
  explicit host_guard(context& shared) : context_(shared) {}

  // Lets the current work at a page, until close() protects it as that work needs too. Any worker may call this.
  void open(allocation_shadow& memory, std::size_t index);
  void close();
  // The host has waited for some work.
  void relax();
  void forget(allocation_shadow& memory);

  [[nodiscard]] bool is_active() const { return !guarded_.empty(); }
  host_touch touch(std::uint64_t address, bool writes, const stack_reader& stack);
  void close_page(std::uint64_t address);

 private:
  struct page {
    int protection = 0;
    serial because_of = 0;  // pending work that needs as much
    unsigned touches = 0;   // by the host, of bytes that were free
  };
  struct opened_pages {
    std::vector<std::size_t> touched;
    std::set<std::size_t> groups;  // by their first page
  };
  using page_map = std::map<std::size_t, page>;

  void update(const allocation_shadow& memory, page_map& pages, std::size_t index) const;
  // Reports the touch if it is a hazard. Returns whether the page still needs its guard.
  bool check(allocation_shadow& memory, std::uint64_t address, bool writes, const stack_reader& stack);

  context& context_;
  std::map<allocation_shadow*, page_map> guarded_;
  std::mutex lock_;
  std::map<allocation_shadow*, opened_pages> open_;
  std::uint64_t free_touches_ = 0;
};

}  // namespace warpmem::hazards
