// Feeds the blocks' traces to the caches as a GPU would run them: as many blocks at once as it holds, each a round trip
// to memory at a time, and the next block in the place of each that ends.
#pragma once

#include <mutex>
#include <queue>

#include "profile/tracer.hpp"

namespace warpmem::profile {

struct replayed {
  std::vector<model::cache_account> accounts;
  model::demand written_back;
  double slowest_warp = 1, slowest_block = 1;  // as in model::layout, by the trips to memory
};

class replay {
 public:
  struct settings {
    std::size_t accounts = 0;
    std::uint64_t grid_blocks = 0, sample_blocks = 0;
    unsigned multiprocessors = 1, resident_blocks = 1, block_warps = 1;
    [[nodiscard]] bool samples() const { return sample_blocks != 0 && sample_blocks < grid_blocks; }
  };

  // `clock` goes on from launch to launch.
  replay(model::hierarchy& caches, std::uint64_t& clock, const settings& chosen);

  // Any worker may call it, for the blocks in any order.
  void add(std::uint64_t block, block_trace trace);
  replayed finish();

  std::atomic<unsigned> level;  // the caches'

 private:
  struct resident {
    block_trace trace;
    std::uint64_t start = 0;
    std::size_t next = 0;  // among its requests
  };
  struct event {
    std::uint64_t time;
    std::uint32_t slot;
    auto operator<=>(const event&) const = default;
  };

  [[nodiscard]] bool is_next(std::uint64_t block) const;
  void start(block_trace trace);
  void schedule(std::uint32_t slot);
  // Returns the slot of the next block that ends.
  std::uint32_t run_until_one_ends();

  model::hierarchy& caches_;
  std::uint64_t& clock_;
  settings settings_;
  std::mutex lock_;
  std::map<std::uint64_t, block_trace> early_;
  std::uint64_t started_ = 0, last_block_ = 0;
  std::vector<resident> slots_;
  std::priority_queue<event, std::vector<event>, std::greater<>> events_;
  std::uint64_t most_trips_ = 0, all_trips_ = 0, all_clocks_ = 0, longest_clock_ = 0;
  replayed result_;
};

}  // namespace warpmem::profile
