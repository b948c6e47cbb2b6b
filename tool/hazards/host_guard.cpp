#include "hazards/host_guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "hazards/reporter.hpp"

namespace warpmem::hazards {
namespace {

constexpr int unprotected = PROT_READ | PROT_WRITE;
// Work opens its neighbours with a page, which saves system calls.
constexpr std::size_t pages_in_group = 64;
// Each touch beside the pending bytes costs two signals, so a busy page is soon left open.
constexpr unsigned early_touches = 1 << 14, touches_of_a_page = 8;
// A system call fails on a protected page and raises no signal. Programs read files into one part of a pinned buffer
// while another is being copied, so in a buffer this large only pages that are wholly in use are protected.
constexpr std::uint64_t staging_buffer_bytes = 4 * page_bytes;

void protect(const allocation_shadow& memory, std::size_t first, std::size_t end, int protection) {
  // If the process runs out of mappings, the pages stay open.
  mprotect(memory.host(memory.address_of(first)), (end - first) * page_bytes, protection);
}

// Calls protect() once for each run of neighbours with one protection.
template <class Iterator>
void protect_all(const allocation_shadow& memory, Iterator each, Iterator last) {
  while (each != last) {
    const std::size_t first = each->first;
    const int protection = each->second.protection;
    std::size_t end = first;
    for (; each != last && each->first == end && each->second.protection == protection; ++each) ++end;
    protect(memory, first, end, protection);
  }
}

}  // namespace

void host_guard::update(const allocation_shadow& memory, page_map& pages, std::size_t index) const {
  const memory_range& range = memory.range;
  const std::uint64_t start = memory.address_of(index);
  const bool is_whole = start >= range.address && start + page_bytes <= range.address + range.size;
  const bool needs_every_line = range.is_pinned && range.size > staging_buffer_bytes;
  page found{unprotected};
  bool may_guard = is_whole || range.owns_pages;
  serial last_pending = 0;
  for (line_history& line : memory.lines_of(index)) {
    bool is_in_use = false;
    for (const record& each : line.records()) {
      if (each.block != last_pending && !context_.streams.is_pending(each.block)) continue;
      last_pending = each.block;
      is_in_use = true;
      const int needed = context_.places.traits(each.place).writes ? PROT_NONE : PROT_READ;
      if (needed < found.protection) found = {needed, each.block};
    }
    may_guard &= is_in_use || !needs_every_line;
  }
  pages[index] = may_guard ? found : page{unprotected};
}

void host_guard::open(allocation_shadow& memory, std::size_t index) {
  const std::scoped_lock held(lock_);
  opened_pages& opened = open_[&memory];
  opened.touched.push_back(index);
  const std::size_t group = index / pages_in_group * pages_in_group;
  const auto found = guarded_.find(&memory);
  if (!opened.groups.insert(group).second || found == guarded_.end()) return;
  const auto first = found->second.lower_bound(group), end = found->second.lower_bound(group + pages_in_group);
  if (first != end) protect(memory, first->first, std::prev(end)->first + 1, unprotected);
}

void host_guard::close() {
  static const bool has_such_pages = sysconf(_SC_PAGESIZE) == page_bytes;
  for (const auto& [memory, opened] : std::exchange(open_, {})) {
    if (!has_such_pages) return;
    page_map& pages = guarded_[memory];
    for (const std::size_t index : opened.touched) {
      update(*memory, pages, index);
      if (pages[index].protection == unprotected) pages.erase(index);
    }
    for (const std::size_t group : opened.groups) {
      protect_all(*memory, pages.lower_bound(group), pages.lower_bound(group + pages_in_group));
    }
    if (pages.empty()) guarded_.erase(memory);
  }
}

void host_guard::relax() {
  for (auto& [memory, pages] : guarded_) {
    if (!memory->has_pending_user(context_.streams)) {
      protect(*memory, pages.begin()->first, pages.rbegin()->first + 1, unprotected);
      pages.clear();
    }
    page_map changed;
    for (const auto& [index, each] : pages) {
      if (!context_.streams.is_pending(each.because_of)) update(*memory, changed, index);
    }
    protect_all(*memory, changed.begin(), changed.end());
    for (const auto& [index, each] : changed) {
      pages[index] = each;
      if (each.protection == unprotected) pages.erase(index);
    }
  }
  std::erase_if(guarded_, [](const auto& each) { return each.second.empty(); });
}

void host_guard::forget(allocation_shadow& memory) {
  const auto entry = guarded_.extract(&memory);
  if (entry) protect(memory, entry.mapped().begin()->first, entry.mapped().rbegin()->first + 1, unprotected);
}

bool host_guard::check(allocation_shadow& memory, std::uint64_t address, bool writes, const stack_reader& stack) {
  const std::span<line_history> lines = memory.lines_of(memory.page_of(address));
  if (!memory.contains(address) || lines.empty()) return true;
  for (const record& old : lines[address % page_bytes / line_bytes].records()) {
    const access_traits traits = context_.places.traits(old.place);
    const bool conflicts = (old.bytes >> address % line_bytes & 1) != 0 && (writes || traits.writes);
    if (!conflicts || !context_.streams.is_pending(old.block)) continue;
    if (traits.is_system_scoped) {
      // A flag that the kernel shares with the host. The kernel has ended by now, so the host sees its last value.
      context_.streams.wait_for(stream_point(context_.streams.find(old.block)->point));
    } else {
      context_.reports->report_host(old, address, writes, stack());
    }
    return false;
  }
  return true;
}

host_touch host_guard::touch(std::uint64_t address, bool writes, const stack_reader& stack) {
  for (auto& [memory, pages] : guarded_) {
    const auto found = address >= memory->address_of(0) ? pages.find(memory->page_of(address)) : pages.end();
    if (found == pages.end()) continue;
    page& touched = found->second;
    protect(*memory, found->first, found->first + 1, unprotected);
    const bool may_go_on = ++free_touches_ < early_touches || ++touched.touches < touches_of_a_page;
    if (check(*memory, address, writes || touched.protection == PROT_READ, stack) && may_go_on)
      return host_touch::beside;
    pages.erase(found);
    if (pages.empty()) guarded_.erase(guarded_.find(memory));
    relax();
    return host_touch::let_through;
  }
  // Another thread may have had the page opened since the fault.
  const std::optional<memory_range> memory = context_.runtime.find_memory(address);
  return memory && memory->is_host_visible && memory->owns_pages ? host_touch::is_open : host_touch::not_guarded;
}

void host_guard::close_page(std::uint64_t address) {
  for (const auto& [memory, pages] : guarded_) {
    const auto found = address >= memory->address_of(0) ? pages.find(memory->page_of(address)) : pages.end();
    if (found != pages.end()) protect(*memory, found->first, found->first + 1, found->second.protection);
  }
}

}  // namespace warpmem::hazards
