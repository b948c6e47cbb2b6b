// What the executor tells an analysis. The executor knows no implementation of this interface.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/module.hpp"

namespace warpmem::executor {

inline constexpr unsigned warp_size = 32;
using lane_mask = std::uint32_t;

struct extent {
  std::uint32_t x = 1, y = 1, z = 1;
  [[nodiscard]] std::uint64_t count() const { return std::uint64_t{x} * y * z; }
};

// One PTX instruction of a kernel or of a function that it may call.
struct instruction_site {
  const ptx::module* module = nullptr;
  const ptx::function* function = nullptr;
  const ptx::instruction* instruction = nullptr;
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
};

struct launch_plan {
  bool observe = true;  // false: run at full speed and send no events
  // If not 0, run only this many blocks, spread evenly over the grid. The launch's results are then incomplete.
  // Ignored for a kernel whose blocks may wait for each other, or if another observer asks for more.
  std::uint64_t sample_blocks = 0;
  // Sites of any kind for which observer::executed is called.
  std::vector<std::uint32_t> watched_sites;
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
  // A warp has reached a watched site with these lanes, whatever the instruction's guard says.
  virtual void executed(unsigned /*worker*/, std::uint32_t /*site*/, lane_mask /*active*/) {}
  virtual void end_block(unsigned /*worker*/, std::uint64_t /*block*/) {}
  // Called for every launch that began, observed or not, faulted or not.
  virtual void end_launch(const launch_info& launch, const launch_outcome& outcome) = 0;
};

}  // namespace warpmem::executor
