// A kernel after lowering: flat arrays of operations, each of which works on 32 lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <deque>
#include <memory>

#include "executor/observer.hpp"

namespace warpmem::executor {

class warp;
struct op;

// Where an operand lives: a byte offset in the frame's registers or, if odd, in the kernel's constants. A predicate is
// one lane_mask. Any other value is 32 lanes of 4 or 8 bytes; the upper bits of an 8- or 16-bit value mean nothing.
using slot = std::uint32_t;
inline constexpr slot always_true = 0;

// Runs an operation for the lanes in the mask, of which there is at least one. Returns the next operation.
using handler = const op* (*)(warp&, const op&, lane_mask);

struct op {
  handler run = nullptr;
  slot guard = always_true;
  lane_mask guard_flip = 0;
  std::array<slot, 7> arg{};  // the result first
  std::uint32_t site = 0;
  std::int64_t value = 0;  // an address's offset, a jump's distance or an index, as the handler likes
  std::uint8_t starts_instruction = 0;
  ptx::state_space space = ptx::state_space::generic;
  bool wide_address = false;
  std::array<std::uint8_t, 5> mode{};
};

// Keeps a small struct of settings in op::value, and reads it back.
template <class Settings>
std::int64_t pack(const Settings& settings) {
  static_assert(sizeof settings <= sizeof(std::int64_t));
  std::int64_t value = 0;
  std::memcpy(&value, &settings, sizeof settings);
  return value;
}
template <class Settings>
Settings unpack(const op& from) {
  Settings settings;
  std::memcpy(static_cast<void*>(&settings), &from.value, sizeof settings);
  return settings;
}

// Settings that are too large for that belong to the kernel, and op::value points at them. See builder::keep().
template <class Details>
const Details& details_of(const op& from) {
  return *reinterpret_cast<const Details*>(from.value);
}

// Register and constant storage, aligned for vector instructions.
struct alignas(64) cache_line {
  std::array<std::byte, 64> bytes;
};

struct byte_range {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

// Where a call's arguments and results are among the caller's parameter bytes.
struct call_site {
  std::vector<byte_range> arguments, results;
};

// One lowered function. Each lane of a call has parameter_bytes, and then local_bytes, of its own.
struct routine {
  const ptx::function* source = nullptr;
  std::uint32_t index = 0;
  std::vector<op> ops;
  std::uint32_t register_bytes = 0;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::vector<std::uint32_t> local_objects;  // where each starts in the local bytes
  bool uses_alloca = false;                  // then its room is the last object
  call_site signature;
  std::vector<call_site> calls;
  std::vector<std::vector<std::uint32_t>> jump_tables;

  [[nodiscard]] std::uint32_t lane_bytes() const { return parameter_bytes + (local_bytes + 15) / 16 * 16; }
};

// Like a shared variable, each call's parameters and each of its local variables have an address range to themselves.
namespace local_address {
inline constexpr unsigned depth_shift = 21;
inline constexpr std::uint64_t parameters = 0x1000;
inline constexpr std::uint64_t variables = 0x10'0000;
inline constexpr std::uint32_t max_bytes = 512 << 10;
inline constexpr std::uint32_t gap = 4096, max_objects = 120;
}  // namespace local_address

struct kernel {
  const ptx::module* module = nullptr;
  const ptx::function* source = nullptr;
  std::deque<routine> routines;                       // the kernel's own is first
  std::map<std::uint64_t, std::uint32_t> routine_at;  // by function pointer
  std::vector<instruction_site> sites;
  std::vector<cache_line> constants;
  std::vector<byte_range> parameters;
  std::uint32_t parameter_bytes = 0;
  std::vector<shared_variable> shared;  // indexed by address >> address_shift
  std::uint32_t static_shared_bytes = 0;
  bool is_ordered = false;           // its result could depend on the order of its blocks
  bool may_wait_for_blocks = false;  // it has a volatile or ordered load of global memory
  bool has_warpgroups = false;
  std::map<std::string, std::shared_ptr<const void>> details;  // see builder::remember()

  static constexpr std::size_t dynamic_shared_index = shared_variable::dynamic_index;
  static constexpr std::size_t reserved_shared_index = 2;  // the kilobyte that cooperative groups use
};

}  // namespace warpmem::executor
