#include "executor/machine/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "executor/machine/errors.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

// More than a warp's patience, so that every lane of the block has had its chance first.
constexpr unsigned idle_rounds_before_yield = 6;
constexpr unsigned polls_before_yield = 1 << 13;
constexpr unsigned rounds_before_mbarrier_deadlock = 50000;
// Starting a thread takes about as long as this many warp instructions.
constexpr std::uint64_t instructions_before_threads = 10000;
// Not zero, so that reading shared memory before writing it does not appear to work.
constexpr std::byte uninitialized{0xcd};

}  // namespace

block::block(worker& runner) : runner_(runner) {
  const launch_state& launch = runner.launch;
  for (unsigned i = 0; i * warp_size < launch.config.block.count(); ++i) warps.emplace_back(*this, runner, i);

  const auto size_of = [&](std::size_t i) {
    return i == kernel::dynamic_shared_index ? launch.config.dynamic_shared_bytes : launch.code.shared[i].size;
  };
  for (std::size_t i = 0; i < launch.code.shared.size(); ++i) {
    shared_memory.resize(std::max<std::size_t>(shared_memory.size(), launch.code.shared[i].offset + size_of(i)));
  }
  for (std::size_t i = 0; i < launch.code.shared.size(); ++i) {
    const shared_variable& each = launch.code.shared[i];
    shared_regions.push_back(
        {each.address, size_of(i), shared_memory.data() + each.offset, 0, ptx::state_space::shared, each.offset});
  }
  copies.attach(shared_memory, launch.config.block.count());
  if (launch.observers.listeners().empty()) return;
  copies.on_progress = [this](const copy_event& done) {
    for (execution_listener* each : runner_.launch.observers.listeners()) each->copy(runner_.index, id, done);
  };
}

void block::start(std::uint64_t linear_id) {
  const launch_config& config = runner_.launch.config;
  id = linear_id;
  position = {static_cast<std::uint32_t>(id % config.grid.x),
              static_cast<std::uint32_t>(id / config.grid.x % config.grid.y),
              static_cast<std::uint32_t>(id / config.grid.x / config.grid.y)};
  for (warp& each : warps) {
    const std::uint64_t threads = config.block.count() - std::uint64_t{each.index} * warp_size;
    each.start(threads >= warp_size ? all_lanes : (lane_mask{1} << threads) - 1);
  }
  live_warps = warps.size();
  barriers = {};
  if (runner_.launch.code.has_warpgroups) warpgroups.assign((warps.size() + warpgroup_warps - 1) / warpgroup_warps, {});
  std::ranges::fill(shared_memory, uninitialized);
  clock = runner_.launch.start_clock;
  idle_rounds_ = rounds_on_mbarriers_ = polls_ = 0;
  for (execution_listener* each : runner_.launch.observers.listeners())
    each->begin_block(runner_.index, id, shared_memory);
}

void block::note_exit() {
  --live_warps;
  for (unsigned i = 0; i < barriers.size(); ++i) {
    if (barriers[i].warps != 0) release_barrier_if_complete(*this, i);
  }
}

void block::give_way() {
  const launch_state& launch = runner_.launch;
  if (launch.code.is_ordered && std::min(launch.next_block.load(), launch.blocks) > launch.blocks_done + 1)
    polls_ += polls_before_yield + 1;
}

void block::account() {
  launch_state& launch = runner_.launch;
  const std::uint64_t total = launch.instructions += std::exchange(runner_.instructions, 0);
  if (runner_.index == 0 && total > instructions_before_threads && launch.start_other_workers) {
    std::exchange(launch.start_other_workers, nullptr)();
  }
  const device_settings& settings = launch.machine.settings;
  if (settings.on_progress && runner_.index == 0) {
    settings.on_progress({launch.code.source, launch.blocks_done, launch.blocks, total});
  }
  if (settings.max_instructions == 0 || total <= settings.max_instructions) return;
  const std::string title = fmt::format("the launch ran past the limit of {} instructions", settings.max_instructions);
  for (const bool any_state : {false, true}) {
    for (warp& each : warps) {
      for (const path& at : each.paths) {
        if (at.lanes == 0 || (!any_state && at.state > path_state::stalled)) continue;
        each.enter(at.owner);
        raise_fault(each, *at.pc, *lanes_of{at.lanes}, title, {});
      }
    }
  }
  throw fault(title + "\n  kernel:  " + ptx::demangle(launch.code.source->name));
}

block::status block::run() {
  while (live_warps != 0) {
    if (id > runner_.launch.first_failed_block) return status::abandoned;
    ++idle_rounds_;
    const std::uint64_t before = clock;
    for (warp& each : warps) {
      if (each.alive != 0 && each.barrier < 0) each.take_turn();
    }
    if (runner_.instructions > 1 << 14) account();
    rounds_on_mbarriers_ = idle_rounds_ == 0 ? 0 : rounds_on_mbarriers_ + 1;
    if ((clock == before && idle_rounds_ > 1) || rounds_on_mbarriers_ > rounds_before_mbarrier_deadlock) {
      report_deadlock();
    }
    if (live_warps != 0 && (polls_ > polls_before_yield || idle_rounds_ >= idle_rounds_before_yield)) {
      polls_ = 0;
      return status::waiting;
    }
  }
  copies.finish_block();
  for (const warpgroup& group : warpgroups) {
    for (const std::vector<std::uint32_t>& each : group.reads) copies.mark_multiplied(each, -1);
  }
  account();
  runner_.latest_clock = std::max(runner_.latest_clock, clock);
  return status::finished;
}

void block::report_deadlock() {
  struct group {
    warp* first;
    path at;
    unsigned threads;
  };
  std::vector<group> groups;
  for (warp& each : warps) {
    for (const path& at : each.paths) {
      if (at.lanes == 0) continue;
      auto same = std::ranges::find_if(groups, [&](const group& known) { return known.at.pc == at.pc; });
      if (same == groups.end()) same = groups.insert(same, {&each, at, 0});
      same->threads += std::popcount(at.lanes);
    }
  }
  // A stalled path has already moved past the instruction that it spins on.
  const auto operation = [](const path& at) -> const op& {
    return at.state == path_state::stalled ? at.pc[-1] : *at.pc;
  };
  std::string detail;
  for (const group& each : groups) {
    each.first->enter(each.at.owner);
    const op& at = operation(each.at);
    detail += fmt::format("{}{} thread{} at {}, {}", detail.empty() ? "" : "\n", each.threads,
                          each.threads == 1 ? " waits" : "s wait",
                          runner_.launch.code.sites[at.site].instruction->mnemonic(), short_location(*each.first, at));
  }
  const group& first = *std::ranges::max_element(groups, {}, [](const group& each) {
    return each.at.state == path_state::at_whole_warp ? 2 : each.at.state == path_state::at_warpgroup ? 1 : 0;
  });
  // A warpgroup may also be incomplete because some of its warps wait for an mbarrier in vain.
  const bool any_spin =
      std::ranges::any_of(groups, [](const group& each) { return each.at.state == path_state::stalled; });
  const char* title = any_spin || first.at.state < path_state::at_whole_warp ? "barrier deadlock"
                      : first.at.state == path_state::at_whole_warp          ? partial_warp_title
                                                                             : partial_warpgroup_title;
  first.first->enter(first.at.owner);
  raise_fault(*first.first, operation(first.at), *lanes_of{first.at.lanes}, title, detail);
}

}  // namespace warpmem::executor
