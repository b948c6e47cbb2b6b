// The counts of one of the executor's threads during one launch.
#pragma once

#include <memory>

#include "profile/kernel_plan.hpp"
#include "profile/regrouper.hpp"

namespace warpmem::profile {

struct site_key {
  std::uint32_t site = 0;
  std::uint32_t blamed = 0;  // the site itself, or the user's call that led to it if it is a library's
  memory_space space = memory_space::global;
  operation kind = operation::load;
  bool is_in_warpmem = false;  // the site is, or a call between it and the blamed one
  auto operator<=>(const site_key&) const = default;
};

struct site_result {
  std::vector<model::piece> pieces;
  observations seen;
  model::demand asked{};
};

using site_results = std::map<site_key, site_result>;

// Aligned so that no two threads write to one cache line.
class alignas(64) worker {
 public:
  worker(const kernel_plan& plan, const tracer::settings& tracing)
      : plan_(&plan), passes_(plan.timing.blocks.size()), tracer_(tracing) {}

  void access(const executor::memory_event& event);
  void executed(std::uint32_t site, model::lane_mask active);
  void hint(const executor::hint_event& event);
  block_trace end_block(std::uint64_t block);
  // Adds its counts to the others'. `passes` are those through each of timing_plan::blocks.
  void finish(site_results& results, std::vector<std::uint64_t>& passes);

 private:
  struct entry {
    site_key key;
    tally counts;
    std::unique_ptr<entry> next;  // of the same site
  };

  // A load that waits to learn its lanes from a store.
  struct sunk_load {
    tally* counts;
    warp_id from;
    model::request request;
  };

  void hold_sunk_load(tally& counts, warp_id from, const executor::memory_event& load);
  void count_sunk_loads(warp_id from, model::lane_mask storing);
  tally& find(const site_key& key, const model::rewrite& rewrite, std::uint32_t width);

  // Apart from find, whose every call would otherwise make room on the stack for a tally.
  [[gnu::noinline]] void add(std::unique_ptr<entry>& link, const site_key& key, const model::rewrite& rewrite,
                             std::uint32_t width);

  const kernel_plan* plan_;
  std::vector<std::unique_ptr<entry>> entries_;  // by site
  std::map<site_key, observations> spills_;
  std::vector<std::uint64_t> passes_;
  tracer tracer_;
  std::optional<warp_id> last_warp_;  // that made an access, and so most likely the one that spills
  regrouper loop_;
  std::vector<sunk_load> sunk_;
  // The source of the cp.async.cg whose destination comes next.
  tally* bypassing_ = nullptr;
  model::request bypass_source_;
};

}  // namespace warpmem::profile
