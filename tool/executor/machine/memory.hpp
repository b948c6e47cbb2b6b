// Every allocation that a kernel may touch, by device address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

namespace warpmem::executor {

// Addresses that Linux leaves unmapped, so a device pointer used on the host crashes as it does with a GPU.
namespace address_map {
inline constexpr std::uint64_t window_size = std::uint64_t{1} << 36;
inline constexpr std::uint64_t shared_window = 0x1f00'0000'0000;
inline constexpr std::uint64_t local_window = shared_window + window_size;
inline constexpr std::uint64_t parameter_window = local_window + window_size;
inline constexpr std::uint64_t code = parameter_window + window_size;
inline constexpr std::uint64_t constant_window = code + window_size;
inline constexpr std::uint64_t constant_end = constant_window + (std::uint64_t{1} << 32);
inline constexpr std::uint64_t device_begin = 0x2000'0000'0000;
inline constexpr std::uint64_t device_end = 0x5000'0000'0000;

inline bool in_window(std::uint64_t address, std::uint64_t window) { return address - window < window_size; }

// On a GPU an address in constant memory fits in 32 bits, and a program may keep only those.
inline std::uint64_t of_constant(std::uint64_t address) {
  return constant_window | static_cast<std::uint32_t>(address);
}
// The same is true of a kernel's parameter.
inline std::uint64_t of_parameter(std::uint64_t address) {
  return parameter_window | static_cast<std::uint32_t>(address);
}
}  // namespace address_map

enum class memory_kind : std::uint8_t {
  device,
  variable,  // __device__
  constant,
  heap,  // malloc in a kernel
  managed,
  pinned,
  registered,  // the program's own memory
};

struct allocation {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::byte* host = nullptr;  // null once freed
  memory_kind kind = memory_kind::device;
  std::string name;  // of a variable

  [[nodiscard]] bool is_host_visible() const { return kind >= memory_kind::managed; }
  [[nodiscard]] bool contains(std::uint64_t first, std::uint64_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

// Allocations are far apart, so a stray access lands in none of them. Addresses are reused only once all have been
// handed out, and those that were freed lately come last.
class global_memory {
 public:
  global_memory() = default;
  ~global_memory();
  global_memory(const global_memory&) = delete;
  global_memory& operator=(const global_memory&) = delete;

  // Zero-filled and aligned to 512 bytes or more. Null when the host has no room.
  const allocation* allocate(std::uint64_t size, memory_kind kind, std::string name = {});
  // Makes the program's own memory reachable. Null if some of it already is.
  const allocation* adopt(void* host, std::uint64_t size);
  void release(std::uint64_t address);
  void release_all_but_variables();

  // The live allocation that holds an address, or null.
  [[nodiscard]] const allocation* find(std::uint64_t address) const;
  // The closest allocation, live or lately freed, or null.
  [[nodiscard]] const allocation* nearest(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t bytes_in_use(memory_kind kind) const;

  std::function<void(const allocation&)> on_release;  // called first; may be empty

 private:
  struct address_pool {
    std::uint64_t begin, end;
    std::uint64_t next = begin;
  };

  bool place_in(address_pool& pool, allocation& made);
  bool place_on_host(allocation& made);
  [[nodiscard]] std::uint64_t first_fit(std::uint64_t from, std::uint64_t bytes) const;
  bool forget_older_frees();
  void forget_oldest_free();
  void forget(std::uint64_t address);

  std::map<std::uint64_t, allocation> allocations_;
  std::deque<std::uint64_t> freed_;  // those that are remembered, oldest first
  std::uint64_t freed_host_bytes_ = 0;
  std::map<memory_kind, std::uint64_t> in_use_;
  address_pool device_addresses_{address_map::device_begin, address_map::device_end};
  address_pool constant_addresses_{address_map::constant_window, address_map::constant_end};
};

inline bool is_device_address(std::uint64_t address) {
  return address >= address_map::shared_window && address < address_map::device_end;
}

// Whether a host address is close enough to an allocation to be an overrun of it, and not some other memory.
bool is_beside(std::uint64_t address, const allocation& near);

// "the 400-byte device allocation at 0x200000100000"
std::string describe(const allocation& memory);
// Where `width` bytes at `address` lie against `size` bytes at `base`: "is 4 bytes past the end of".
std::string describe_position(std::uint64_t address, std::uint64_t width, std::uint64_t base, std::uint64_t size);

}  // namespace warpmem::executor
