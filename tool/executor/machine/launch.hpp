// The state of one launch, and of each host thread that works on it.
#pragma once

#include <atomic>
#include <set>

#include "executor/machine/observer_list.hpp"
#include "executor/machine/resources.hpp"
#include "executor/machine/warp.hpp"

namespace warpmem::executor {

struct launch_state {
  device_resources& machine;
  const kernel& code;
  launch_config config;
  std::byte* constants = nullptr;
  std::vector<std::byte> parameters;
  std::uint64_t start_clock = 0;
  std::uint64_t grid_workspace = 0;  // the address of the grid's barrier, in a cooperative launch
  std::uint64_t blocks = 0;          // how many are run
  const observer_list& observers;

  // The first worker calls it once the launch has proved long enough to repay starting threads.
  std::function<void()> start_other_workers{};

  std::atomic<std::uint64_t> next_block{0};
  std::atomic<std::uint64_t> blocks_done{0};
  std::atomic<std::uint64_t> instructions{0};
  // Later blocks stop and earlier ones go on, so the fault that is reported does not depend on timing.
  std::atomic<std::uint64_t> first_failed_block{UINT64_MAX};
};

// A stretch of addresses that one access may stay within.
struct region {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::byte* host = nullptr;
  std::uint32_t lane_stride = 0;  // not 0 where each lane has its own bytes
  ptx::state_space space = ptx::state_space::generic;
  std::uint64_t reported_address = 0;  // what an observer is told in place of `address`
};

struct alignas(64) worker {
  worker(launch_state& launch, unsigned index) : launch(launch), index(index) {}

  frame* acquire_frame(const routine& code);
  void release_frame(frame* done) { free_frames[done->code->index].push_back(done); }

  launch_state& launch;
  unsigned index;
  std::uint64_t instructions = 0;  // not yet added to the launch's count
  std::uint64_t latest_clock = 0;
  std::array<region, 64> recent_regions{};  // of global memory, by site
  std::deque<frame> frames;
  std::vector<std::vector<frame*>> free_frames{launch.code.routines.size()};
  std::vector<std::uint32_t> call_sites;
  std::set<std::uint32_t> bad_reads;  // the sites that device_settings::on_bad_read has heard of
};

// As device::launch. `grid_workspace` is as in launch_state.
launch_outcome run_launch(device_resources& machine, const kernel& code, const launch_config& config,
                          std::span<const std::byte> parameters, std::uint64_t grid_workspace,
                          std::span<observer* const> observers);

}  // namespace warpmem::executor
