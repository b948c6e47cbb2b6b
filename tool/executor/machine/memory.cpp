#include "executor/machine/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace warpmem::executor {
namespace {

constexpr std::uint64_t guard_size = 1 << 16;
constexpr std::size_t remembered_frees = 1 << 14;
// A freed managed or pinned allocation keeps its place in the host's address space, which must not fill up.
constexpr std::uint64_t remembered_host_bytes = std::uint64_t{1} << 40;

std::uint64_t padded(std::uint64_t size) { return (size + 2 * guard_size - 1) / guard_size * guard_size; }
bool is_mapped(memory_kind kind) { return kind == memory_kind::managed || kind == memory_kind::pinned; }

// The gap on each side grows with the allocation, since an index that is wrong tends to be wrong in proportion.
// Constants have few addresses, and get the least gap.
std::uint64_t gap_around(const allocation& memory) {
  constexpr std::uint64_t largest_counted = 1 << 28;
  return memory.kind == memory_kind::constant ? guard_size : padded(std::min(memory.size, largest_counted)) * 2;
}

std::uint64_t footprint(const allocation& memory) { return padded(memory.size) + 2 * gap_around(memory); }

}  // namespace

global_memory::~global_memory() {
  while (!allocations_.empty()) forget(allocations_.begin()->first);
}

const allocation* global_memory::allocate(std::uint64_t size, memory_kind kind, std::string name) {
  if (size >= address_map::window_size * 16) return nullptr;
  allocation made{0, size, nullptr, kind, std::move(name)};
  address_pool& pool = kind == memory_kind::constant ? constant_addresses_ : device_addresses_;
  if (!(is_mapped(kind) ? place_on_host(made) : place_in(pool, made))) return nullptr;
  in_use_[kind] += size;
  return &(allocations_[made.address] = made);
}

bool global_memory::place_on_host(allocation& made) {
  void* host = MAP_FAILED;
  do host = mmap(nullptr, padded(made.size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  while (host == MAP_FAILED && freed_host_bytes_ != 0 && forget_older_frees());
  made.host = static_cast<std::byte*>(host);
  made.address = reinterpret_cast<std::uint64_t>(host);
  return host != MAP_FAILED;
}

bool global_memory::place_in(address_pool& pool, allocation& made) {
  const std::uint64_t bytes = footprint(made);
  std::uint64_t start = first_fit(pool.next, bytes);
  while (start + bytes > pool.end) {
    start = first_fit(pool.begin, bytes);
    if (start + bytes > pool.end && !forget_older_frees()) return false;
  }
  made.host = static_cast<std::byte*>(std::calloc(std::max<std::uint64_t>(made.size, 1), 1));
  if (made.host == nullptr) return false;
  made.address = start + gap_around(made);
  pool.next = start + bytes;
  return true;
}

// The lowest address, not below `from`, with that many bytes that no allocation covers, live or remembered.
std::uint64_t global_memory::first_fit(std::uint64_t from, std::uint64_t bytes) const {
  for (auto each = allocations_.lower_bound(from); each != allocations_.end(); ++each) {
    const std::uint64_t start = each->first - gap_around(each->second);
    if (from + bytes <= start) break;
    from = start + footprint(each->second);
  }
  return from;
}

// Gives the older half of the remembered addresses back. Returns false if there are none.
bool global_memory::forget_older_frees() {
  if (freed_.empty()) return false;
  for (const std::size_t kept = freed_.size() / 2; freed_.size() > kept;) forget_oldest_free();
  return true;
}

void global_memory::forget_oldest_free() {
  const allocation& oldest = allocations_.at(freed_.front());
  if (is_mapped(oldest.kind)) freed_host_bytes_ -= padded(oldest.size);
  forget(freed_.front());
  freed_.pop_front();
}

const allocation* global_memory::adopt(void* host, std::uint64_t size) {
  const auto address = reinterpret_cast<std::uint64_t>(host);
  const auto after = allocations_.lower_bound(address);
  if (find(address) != nullptr || (after != allocations_.end() && after->first - address < size)) return nullptr;
  in_use_[memory_kind::registered] += size;
  return &(allocations_[address] = {address, size, static_cast<std::byte*>(host), memory_kind::registered, {}});
}

void global_memory::release(std::uint64_t address) {
  allocation& memory = allocations_.at(address);
  if (on_release) on_release(memory);
  in_use_[memory.kind] -= memory.size;
  if (memory.kind == memory_kind::registered) return forget(address);
  if (is_mapped(memory.kind)) {
    // The pages go back to the system, and the addresses stay ours.
    if (mprotect(memory.host, padded(memory.size), PROT_NONE) == 0) {
      madvise(memory.host, padded(memory.size), MADV_DONTNEED);
    }
    freed_host_bytes_ += padded(memory.size);
  } else {
    std::free(memory.host);
  }
  memory.host = nullptr;
  freed_.push_back(address);
  while (freed_.size() > remembered_frees || freed_host_bytes_ > remembered_host_bytes) forget_oldest_free();
}

void global_memory::release_all_but_variables() {
  std::vector<std::uint64_t> addresses;
  for (const auto& [address, memory] : allocations_) {
    if (memory.host != nullptr && memory.name.empty()) addresses.push_back(address);
  }
  for (const std::uint64_t address : addresses) release(address);
}

void global_memory::forget(std::uint64_t address) {
  const allocation& memory = allocations_.at(address);
  if (is_mapped(memory.kind)) {
    munmap(reinterpret_cast<void*>(address), padded(memory.size));
  } else if (memory.kind != memory_kind::registered) {
    std::free(memory.host);
  }
  allocations_.erase(address);
}

const allocation* global_memory::find(std::uint64_t address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const allocation& memory = (--after)->second;
  return memory.host != nullptr && address - memory.address < memory.size ? &memory : nullptr;
}

const allocation* global_memory::nearest(std::uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return after == allocations_.end() ? nullptr : &after->second;
  const allocation& before = std::prev(after)->second;
  const std::uint64_t past_end = address - std::min(address, before.address + before.size);
  return after == allocations_.end() || past_end <= after->first - address ? &before : &after->second;
}

std::uint64_t global_memory::bytes_in_use(memory_kind kind) const {
  const auto found = in_use_.find(kind);
  return found == in_use_.end() ? 0 : found->second;
}

bool is_beside(std::uint64_t address, const allocation& near) {
  constexpr std::uint64_t page = 4096;
  return address + page - near.address < (is_mapped(near.kind) ? padded(near.size) : near.size) + 2 * page;
}

std::string describe(const allocation& memory) {
  constexpr const char* kinds[] = {"device allocation",    "__device__ variable", "__constant__ variable",
                                   "kernel malloc",        "managed allocation",  "pinned host allocation",
                                   "registered host range"};
  return fmt::format("the {}{}-byte {}{}{} at {:#x}", memory.host == nullptr ? "freed " : "", memory.size,
                     kinds[static_cast<int>(memory.kind)], memory.name.empty() ? "" : " ", memory.name, memory.address);
}

std::string describe_position(std::uint64_t address, std::uint64_t width, std::uint64_t base, std::uint64_t size) {
  const auto bytes = [](std::uint64_t count) { return fmt::format("{} byte{}", count, count == 1 ? "" : "s"); };
  if (address < base) return "is " + bytes(base - address) + " before";
  const std::uint64_t offset = address - base;
  if (offset >= size) return "is " + bytes(offset - size) + " past the end of";
  if (width > size - offset) {
    return fmt::format("is at offset {}, so the access runs {} past the end of", offset,
                       bytes(width - (size - offset)));
  }
  return fmt::format("is at offset {} of", offset);
}

}  // namespace warpmem::executor
