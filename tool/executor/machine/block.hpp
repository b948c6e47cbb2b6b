// One thread block: its warps, its barriers and its shared memory.
#pragma once

#include "executor/machine/async_copies.hpp"
#include "executor/machine/barriers.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/launch.hpp"

namespace warpmem::executor {

class block {
 public:
  enum class status : std::uint8_t { finished, waiting, abandoned };

  explicit block(worker& runner);
  block(const block&) = delete;
  block& operator=(const block&) = delete;

  void start(std::uint64_t linear_id);
  // Runs until the block ends or seems to wait for another. Throws fault or unsupported.
  status run();

  void note_progress() { idle_rounds_ = 0; }
  // A spin loop may have a barrier in it, and so seem to make progress. Enough polls make the block give way even so.
  void note_poll(bool saw_the_same) {
    rounds_on_mbarriers_ = 0;
    polls_ += saw_the_same ? 64 : 1;
  }
  void note_exit();
  // Ends run() after this round, if another block has begun.
  void give_way();

  std::uint64_t id = 0;
  extent position;
  std::deque<warp> warps;
  unsigned live_warps = 0;
  std::array<barrier_state, 16> barriers{};
  std::vector<std::byte> shared_memory;
  std::vector<region> shared_regions;  // as kernel::shared
  async_copies copies;
  std::vector<warpgroup> warpgroups;  // empty unless the kernel has wgmma
  std::uint64_t clock = 0;

 private:
  void account();
  [[noreturn]] void report_deadlock();

  worker& runner_;
  unsigned idle_rounds_ = 0;
  unsigned rounds_on_mbarriers_ = 0;
  unsigned polls_ = 0;
};

}  // namespace warpmem::executor
