// What the executor tells an analysis. The executor knows no implementation of this interface.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "ptx/module.hpp"

namespace warpmem::executor {

inline constexpr unsigned warp_size = 32, warpgroup_warps = 4;
using lane_mask = std::uint32_t;

struct extent {
  std::uint32_t x = 1, y = 1, z = 1;
  [[nodiscard]] std::uint64_t count() const { return std::uint64_t{x} * y * z; }
};

// The lanes of a mask, for a range-based for loop.
struct lanes_of {
  lane_mask mask;
  [[nodiscard]] lanes_of begin() const { return *this; }
  [[nodiscard]] static lanes_of end() { return {0}; }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const lanes_of&) const = default;
};

// An instruction as it runs, with the places of its registers. A place may serve several registers in turn.
struct lowered_instruction {
  struct placed_register {
    std::string name;
    std::uint32_t place = 0;
    std::uint32_t bits = 0;
    bool is_written = false;
  };
  ptx::instruction text;
  std::vector<placed_register> registers;
};

// One PTX instruction of a kernel or of a function that it may call.
struct instruction_site {
  const ptx::module* module = nullptr;
  const ptx::function* function = nullptr;
  const ptx::instruction* instruction = nullptr;
  std::vector<lowered_instruction> lowered{};  // what runs in its place; only with device_settings::places_registers
};

// Each shared variable has an address range to itself, so that an overrun cannot land in its neighbour.
struct shared_variable {
  static constexpr unsigned address_shift = 18;
  static constexpr std::size_t dynamic_index = 1;  // among a kernel's variables
  std::string name;
  std::uint32_t address = 0;
  std::uint32_t offset = 0;  // in the block's storage, packed as on a GPU; events give this
  std::uint32_t size = 0;    // 0 for the dynamic one
};

// What createpolicy makes. To a program its 64 bits are opaque, so they need not be a GPU's.
struct cache_policy {
  enum priority : std::uint32_t { normal, first, last };
  static constexpr std::uint32_t whole = 1 << 20, page_bytes = 4096;

  std::uint32_t first_page = 0;   // of a range: the low bits of its number
  std::uint32_t extent : 26 = 0;  // what has the primary priority: a range's pages, or a fraction of `whole`
  std::uint32_t primary : 2 = 0, secondary : 2 = 0;
  std::uint32_t is_range : 1 = 0;
  std::uint32_t is_made : 1 = 0;  // if not, the program has given a constant of its own
};

// The registers of the call that a warp is running, and the kernel's constants.
struct warp_registers {
  // A predicate is one lane_mask. Any other value is 32 lanes of 4 or 8 bytes, and a 128-bit one is two of the latter.
  template <class T>
  [[nodiscard]] T* values(std::uint32_t place) const {
    return reinterpret_cast<T*>(bases[place & 1] + place);
  }

  std::array<std::byte*, 2> bases{};
  bool is_traced = false;  // an observer sets this to hear execution_listener::step from the next instruction on
  // An observer sets this at an access to let the other warps, and the blocks that have begun, run before this goes on.
  bool gives_way = false;
  cache_policy policy;  // of the running instruction, if it has .L2::cache_hint
};

// The pointers and the sites stay valid until the process ends, and are the same for each launch of a kernel.
struct launch_info {
  const ptx::module* module = nullptr;
  const ptx::function* kernel = nullptr;
  std::span<const instruction_site> sites;  // indexed by memory_event::site; each function's are in text order
  extent grid, block;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  unsigned workers = 1;  // memory_event::worker is below this
  std::span<const shared_variable> shared_variables{};
};

enum class access_kind : std::uint8_t {
  load,
  store,
  atomic,      // atom and red
  texture,     // a fetch from a linear texture; lanes that are out of range are left out
  async_read,  // the source of cp.async
  async_write,
  bulk_read,  // the source of cp.async.bulk: one event for each lane that issues a copy
  bulk_write,
};

// One warp's execution of one memory instruction, after its checks have passed. A generic access gives one event for
// each space that its lanes fall in. Parameters, mbarriers and prefetches give none.
struct memory_event {
  // The local address of a call's parameters, when they are reached through a pointer.
  static constexpr std::uint32_t first_parameter_address = 512 << 10;

  std::uint32_t site = 0;
  access_kind kind = access_kind::load;
  ptx::state_space space = ptx::state_space::global;  // global, shared, local or constant
  std::uint32_t width = 0;                            // bytes a lane
  lane_mask active = 0;                               // never 0
  // 32 addresses, of which the inactive lanes' mean nothing. Global and constant: the device address. Shared: an
  // address that equals the GPU's modulo 1024. Local: the offset in the thread's stack.
  const std::uint64_t* addresses = nullptr;
  std::uint64_t block = 0;  // x + grid.x * (y + grid.y * z)
  std::uint32_t warp = 0;   // within the block
  unsigned worker = 0;
  std::uint32_t call_depth = 0;
  // The sites of the calls that led here, outermost first: call_depth of them.
  const std::uint32_t* call_sites = nullptr;
  warp_registers* registers = nullptr;
  // The places of a store's elements, or of an atomic's result, value and replacement.
  const std::uint32_t* operands = nullptr;
  // ldmatrix, stmatrix and wmma move a lane's bytes to or from other lanes. holders[lane * width + byte] is a position
  // in the instruction's registers, taken as one array of each register's 32 lanes in turn. A store has that array in
  // `held`.
  const std::uint16_t* holders = nullptr;
  const std::byte* held = nullptr;
};

// Some lanes of a warp at an instruction. The members are as in memory_event.
struct warp_event {
  std::uint32_t site = 0;
  lane_mask active = 0;
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
  unsigned worker = 0;
  std::uint32_t call_depth = 0;
  const std::uint32_t* call_sites = nullptr;
  warp_registers* registers = nullptr;
};

// One lane's prefetch, applypriority or discard, of bytes that lie in an allocation.
struct hint_event {
  warp_event at;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;
};

enum class mbarrier_use : std::uint8_t { write, count, arrive, end_phase, pass };

// An asynchronous copy has read its source, written its target, or both.
struct copy_event {
  static constexpr std::uint32_t no_mbarrier = UINT32_MAX;
  std::uint32_t site = 0;
  std::uint32_t thread = 0;  // that issued it
  std::uint64_t source = 0, target = 0;
  std::uint32_t size = 0, source_size = 0;  // the rest is zeros
  bool is_to_shared = true;                 // from global memory; or else the other way
  bool has_read = true, has_written = true;
  std::uint32_t mbarrier = no_mbarrier;  // that it signals; with none, its thread has waited for it
  std::uint32_t swizzle = 0;  // byte i of global memory's range goes with byte i ^ swizzle of shared memory's
};

// Where the elements of a matrix lie in an array of bytes.
struct matrix_layout {
  static constexpr unsigned block_columns = 8;

  [[nodiscard]] std::size_t index(unsigned row, unsigned column) const {
    return (column / strip_columns * rows + row) * strip_columns + column % strip_columns;
  }
  [[nodiscard]] std::uint32_t offset(unsigned row, unsigned column) const { return offsets[index(row, column)]; }

  unsigned rows = 0, columns = 0, bits = 0;
  unsigned strip_columns = 0;          // the offsets go through this many columns at a time
  std::vector<std::uint32_t> offsets;  // in bits
};

struct matrix_operand {
  static constexpr unsigned chunk_bytes = 16;

  const matrix_layout* layout = nullptr;
  const std::byte* bytes = nullptr;  // null if the product does not use it
  // The bytes are registers, as for memory_event::holders, from this one of the instruction's sources on...
  std::uint32_t first_source = 0;
  std::span<const std::uint32_t> chunks{};  // ...or else these pieces of shared memory
};

// A warp is about to compute D = A * B + C, into the instruction's results. It gives no memory_event.
struct product_event {
  warp_event at;
  matrix_operand a, b, c;
  const matrix_layout* d = nullptr;
  std::uint32_t serial = 0;  // of a wgmma in its warpgroup, from 1. Its C is in its results.
};

// What orders a launch's accesses, and what becomes of the values that they load. Threads are as for `observer`.
class execution_listener {
 public:
  virtual ~execution_listener() = default;
  virtual void begin_block(unsigned worker, std::uint64_t block, std::span<std::byte> shared_memory) = 0;
  // Once for each place at which an arriving warp has lanes. `is_counted`: the barrier has a number of threads.
  virtual void reach_barrier(const warp_event& at, unsigned number, bool waits, bool is_counted) = 0;
  virtual void open_barrier(unsigned worker, std::uint64_t block, unsigned number) = 0;
  // A shuffle, a vote or the like has completed. `members` is its mask, and may name lanes that have exited.
  virtual void meet(unsigned worker, std::uint64_t block, std::uint32_t warp, lane_mask members) = 0;
  virtual void fence(const warp_event& at) = 0;
  virtual void use_mbarrier(const warp_event& at, std::uint32_t address, mbarrier_use use) = 0;
  virtual void copy(unsigned worker, std::uint64_t block, const copy_event& done) = 0;
  virtual void multiply(const product_event& product) = 0;
  // A warp has waited for its warpgroup's wgmma up to this one.
  virtual void finish_products(const warp_event& at, std::uint32_t serial) = 0;
  // The callee's local memory starts at `stack_offset`.
  virtual void call(const warp_event& at, std::uint32_t stack_offset) = 0;
  // printf reads an argument or a character.
  virtual void print(const warp_event& at, ptx::state_space space, std::uint64_t address, std::uint32_t size) = 0;
  // A traced warp is about to run an instruction with these lanes, whatever its guard says.
  virtual void step(const warp_event& at) = 0;
};

struct launch_plan {
  bool observe = true;  // false: run at full speed and send no events
  // If not 0, run only this many blocks, spread evenly over the grid. The launch's results are then incomplete.
  // Ignored for a kernel whose blocks may wait for each other, or if another observer asks for more.
  std::uint64_t sample_blocks = 0;
  // Sites of any kind for which observer::executed is called.
  std::vector<std::uint32_t> watched_sites;
  execution_listener* listener = nullptr;
};

struct launch_outcome {
  bool completed = true;  // false if the kernel faulted or reached something unsupported
  std::uint64_t blocks_run = 0;
  std::uint64_t warp_instructions = 0;
};

// Launches never overlap. Between begin_launch and end_launch, the other functions are called from several threads,
// but never at once with the same worker, so state kept for each worker needs no lock. A block stays on one worker.
// A worker interleaves blocks only when they wait for each other.
class observer {
 public:
  virtual ~observer() = default;
  virtual launch_plan begin_launch(const launch_info& launch) = 0;
  virtual void access(const memory_event& event) = 0;
  virtual void hint(const hint_event& /*event*/) {}
  // A warp has reached a watched site with these lanes, whatever the instruction's guard says.
  virtual void executed(unsigned /*worker*/, std::uint32_t /*site*/, lane_mask /*active*/) {}
  virtual void end_block(unsigned /*worker*/, std::uint64_t /*block*/) {}
  // Called for every launch that began, observed or not, faulted or not.
  virtual void end_launch(const launch_info& launch, const launch_outcome& outcome) = 0;
};

}  // namespace warpmem::executor
