#include "executor/machine/launch.hpp"

#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <list>
#include <thread>

#include "executor/machine/block.hpp"

namespace warpmem::executor {
namespace {

constexpr std::uint64_t max_resident_bytes = 128 << 20;

unsigned available_cores() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

// The host program may have changed the rounding mode, or turned on flushing to zero.
class default_float_environment {
 public:
  default_float_environment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~default_float_environment() { std::fesetenv(&saved_); }
  default_float_environment(const default_float_environment&) = delete;
  default_float_environment& operator=(const default_float_environment&) = delete;

 private:
  std::fenv_t saved_{};
};

// Takes blocks in order and runs each to its end. It starts another early only when all that it holds are waiting.
class block_scheduler {
 public:
  block_scheduler(launch_state& launch, unsigned index) : runner(launch, index), launch_(launch) {}

  void run() {
    const default_float_environment environment;
    try {
      while (true) {
        const bool may_admit = resident_.empty() || (launch_.code.is_ordered && resident_.size() < capacity());
        if (may_admit) admit();
        if (resident_.empty()) return;
        while (run_resident_blocks() && !resident_.empty()) continue;
      }
    } catch (...) {
      error = std::current_exception();
      std::uint64_t first = launch_.first_failed_block;
      while (failed_block < first && !launch_.first_failed_block.compare_exchange_weak(first, failed_block)) continue;
    }
  }

  worker runner;
  std::exception_ptr error;
  std::uint64_t failed_block = 0;

 private:
  // What the real GPU holds at once, so a kernel whose blocks wait for each other there can do so here.
  [[nodiscard]] std::size_t capacity() const {
    if (launch_.config.is_cooperative) return SIZE_MAX;
    const routine& root = launch_.code.routines.front();
    const block& sample = resident_.front();
    const std::uint64_t warp_bytes = sizeof(warp) + root.register_bytes + std::uint64_t{root.lane_bytes()} * warp_size;
    const std::uint64_t block_bytes = sample.shared_memory.size() + sample.warps.size() * warp_bytes;
    const support::gpu& gpu = *launch_.machine.settings.gpu;
    const std::uint64_t by_threads = gpu.threads_per_multiprocessor / launch_.config.block.count();
    const std::uint64_t on_gpu =
        gpu.multiprocessors * std::min<std::uint64_t>(gpu.blocks_per_multiprocessor, by_threads);
    return std::min(on_gpu, std::max<std::uint64_t>(max_resident_bytes / block_bytes, 16));
  }

  void admit() {
    const std::uint64_t turn = launch_.next_block++;
    if (turn >= launch_.blocks) return;
    __extension__ using wide = unsigned __int128;
    const auto id = static_cast<std::uint64_t>(wide{turn} * launch_.config.grid.count() / launch_.blocks);
    if (id > launch_.first_failed_block) return;
    if (spare_.empty()) spare_.emplace_back(runner);
    resident_.splice(resident_.end(), spare_, spare_.begin());
    resident_.back().start(id);
  }

  // Returns whether any block ended.
  bool run_resident_blocks() {
    const std::size_t before = resident_.size();
    for (auto next = resident_.begin(); next != resident_.end();) {
      const auto each = next++;
      failed_block = each->id;
      const block::status status = each->run();
      if (status == block::status::waiting) continue;
      if (status == block::status::finished) {
        launch_.observers.end_block(runner.index, each->id);
        ++launch_.blocks_done;
      }
      spare_.splice(spare_.end(), resident_, each);
    }
    return resident_.size() < before;
  }

  launch_state& launch_;
  std::list<block> resident_, spare_;
};

}  // namespace

frame* worker::acquire_frame(const routine& code) {
  std::vector<frame*>& unused = free_frames[code.index];
  if (!unused.empty()) {
    frame* reused = unused.back();
    unused.pop_back();
    if (code.uses_alloca) reused->alloca_bytes = {};
    return reused;
  }
  frame& made = frames.emplace_back();
  made.code = &code;
  made.registers.resize(code.register_bytes / sizeof(cache_line));
  std::fill_n(made.registers.front().bytes.data() + always_true, sizeof(lane_mask), std::byte{0xff});
  made.lane_memory.resize(std::size_t{code.lane_bytes()} * warp_size);
  return &made;
}

launch_outcome run_launch(device_resources& machine, const kernel& code, const launch_config& config,
                          std::span<const std::byte> parameters, std::uint64_t grid_workspace,
                          std::span<observer* const> observers) {
  const std::uint64_t grid_size = config.grid.count();
  const unsigned cores = machine.settings.threads != 0 ? machine.settings.threads : available_cores();
  const auto workers = static_cast<unsigned>(code.is_ordered ? 1 : std::clamp<std::uint64_t>(grid_size, 1, cores));
  const launch_info info{code.module,
                         code.source,
                         code.sites,
                         config.grid,
                         config.block,
                         code.static_shared_bytes,
                         config.dynamic_shared_bytes,
                         workers,
                         code.shared};
  const observer_list audience(observers, info);
  const bool samples = audience.sample_blocks() != 0 && !config.is_cooperative && !code.may_wait_for_blocks;

  launch_state state{.machine = machine,
                     .code = code,
                     .config = config,
                     .constants = const_cast<std::byte*>(code.constants.front().bytes.data()),
                     .parameters = {parameters.begin(), parameters.end()},
                     .start_clock = machine.clock,
                     .grid_workspace = grid_workspace,
                     .blocks = samples ? std::min(grid_size, audience.sample_blocks()) : grid_size,
                     .observers = audience};
  state.parameters.resize(code.parameter_bytes);

  std::deque<block_scheduler> schedulers;
  block_scheduler& own = schedulers.emplace_back(state, 0);
  std::vector<std::jthread> threads;
  state.start_other_workers = [&] {
    for (unsigned i = 1; i < workers && state.next_block < state.blocks; ++i) {
      threads.emplace_back([&other = schedulers.emplace_back(state, i)] { other.run(); });
    }
  };
  own.run();
  threads.clear();

  const block_scheduler* failed = nullptr;
  for (const block_scheduler& each : schedulers) {
    machine.clock = std::max(machine.clock, each.runner.latest_clock);
    if (each.error && each.failed_block == state.first_failed_block) failed = &each;
  }
  const launch_outcome outcome{failed == nullptr, state.blocks_done, state.instructions};
  audience.end_launch(info, outcome);
  if (failed != nullptr) std::rethrow_exception(failed->error);
  return outcome;
}

}  // namespace warpmem::executor
