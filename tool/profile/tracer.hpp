// Turns one worker's requests into a trace for each block, which replay.hpp feeds to the caches in a GPU's order.
// What needs no cache, such as the stores that go through to L2, is counted here, exactly.
#pragma once

#include <atomic>
#include <map>

#include "model/traffic.hpp"
#include "profile/result.hpp"
#include "profile/timing_plan.hpp"

namespace warpmem::profile {

struct warp_id {
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
  auto operator<=>(const warp_id&) const = default;
};

// A launch's access policy window.
struct l2_window {
  std::uint64_t address = 0, bytes = 0;
  float hit_ratio = 0;
  model::priority hit = model::priority::normal, miss = model::priority::normal;
};

struct block_trace {
  std::vector<model::line_request> requests;  // those of the sample, by step
  unsigned level = 0;                         // of the sample
  std::uint32_t steps = 0;
  // In sixteenths, as whole numbers add up the same in any order.
  std::uint64_t most_trips = 0, all_trips = 0, longest_clock = 0;
};

// A request to global memory, but for where it starts.
struct footprint {
  model::lane_values sectors{};                        // from the first lane's
  std::array<std::uint8_t, model::warp_size> words{};  // that a write covers in each
  std::array<std::uint8_t, model::warp_size> turns{};  // that an atomic takes in each
  std::uint32_t wavefronts = 0;                        // L1's data has banks, as shared memory has
  std::uint64_t digest = 0;                            // of the lanes' offsets
  bool is_irregular = false;
  bool revisits_lines = false;  // its lanes go back and forth among a few
};

// What is counted exactly for one instruction.
struct traced_counts {
  // Atomics take turns at an address, and in the slice of L2 that holds it. These count them by a hash of each.
  static constexpr std::size_t buckets = 1024;

  model::demand asked;
  std::uint64_t lines = 0;
  std::uint64_t repeats = 0;  // requests for the addresses that the warp has just used
  std::vector<std::uint64_t> sector_turns, slice_turns;

  void merge(const traced_counts& other);
};

// The account of a site in model::line_request.
inline std::uint32_t account_of(std::uint32_t site, memory_space space) {
  return 2 * site + (space == memory_space::local ? 1 : 0);
}

class tracer {
 public:
  struct settings {
    const timing_plan* plan = nullptr;
    l2_window window;
    std::uint32_t block_warps = 1;
    std::uint64_t resident_blocks = 1;  // on the whole GPU
    std::uint32_t stack_bytes = 0;
    const std::atomic<unsigned>* least_level = nullptr;  // the caches have no use for a denser sample
  };

  explicit tracer(const settings& chosen) : settings_(chosen) {}

  void set_policy(std::uint32_t site, executor::cache_policy policy) { policies_[site] = policy; }

  // `first` is the first active lane's address.
  void add_global(std::uint32_t site, operation kind, warp_id from, std::uint64_t first, const footprint& shape,
                  traced_counts& counts);
  void add_local(std::uint32_t site, bool is_store, warp_id from, const model::request& request, traced_counts& counts);
  // A bulk copy, or a hint.
  void add_range(std::uint32_t site, model::line_use use, warp_id from, std::uint64_t address, std::uint32_t bytes,
                 traced_counts& counts);

  block_trace end_block(std::uint64_t block);

 private:
  struct line_part {
    std::uint64_t number;
    std::uint32_t words;
  };
  struct line_list {
    std::array<line_part, model::warp_size> parts;
    unsigned count = 0;
    void add(std::uint64_t number, std::uint32_t words);  // looks only at the last
    void merge(std::uint64_t number, std::uint32_t words);
  };
  struct store_counts {
    int lines = 0, sectors = 0, partial_sectors = 0;
    void add(std::uint32_t words);
  };
  // L1 merges a run of stores to the same lines before they go to L2, if both are this few.
  static constexpr unsigned most_merged = 6;
  struct store_run {
    std::array<line_part, most_merged> lines{};
    unsigned length = 0;
    store_counts charged, apart;  // so far, and if none were merged
  };
  struct warp_state {
    std::uint64_t clock = 0, trips = 0;  // in sixteenths of a round trip
    std::array<std::uint32_t, 16> recent{};
    store_run stores;
  };
  struct open_block {
    block_trace trace;
    std::uint64_t requests = 0;  // in the sample or not
    std::vector<warp_state> warps;
  };

  warp_state& enter(warp_id from);
  static void count_store(const line_list& lines, warp_state& warp, traced_counts& counts);
  static void count_atomic(std::uint64_t first_sector, const footprint& shape, traced_counts& counts);
  void advance(std::uint32_t site, model::line_use use, warp_state& warp) const;
  void record(std::uint32_t site, memory_space space, model::line_use use, const warp_state& warp,
              const line_list& lines, bool is_bulk = false);
  [[nodiscard]] model::priority rank_of(std::uint32_t site, std::uint64_t line, bool is_bulk) const;

  settings settings_;
  std::map<std::uint32_t, executor::cache_policy> policies_;
  std::map<std::uint64_t, open_block> open_;  // a worker holds several only if they wait for each other
  open_block* current_ = nullptr;
  std::uint64_t current_id_ = 0;
};

}  // namespace warpmem::profile
