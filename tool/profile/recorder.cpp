#include "profile/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "profile/demands.hpp"

namespace warpmem::profile {
namespace {

struct occupancy {
  std::uint32_t block_warps = 0, blocks = 0, l1_bytes = 0;
};

// The toolkit's calculator would need a second run of ptxas.
occupancy occupancy_of(const executor::launch_info& info, std::uint32_t registers, const support::gpu& device,
                       const model::card& gpu) {
  constexpr std::uint32_t schedulers = 4, register_unit = 256, shared_unit = 128;
  constexpr std::array carve_outs_kib = {8U, 16U, 32U, 64U, 100U, 132U, 164U, 196U, 228U};
  const auto round_up = [](std::uint32_t value, std::uint32_t unit) { return (value + unit - 1) / unit * unit; };
  const std::uint32_t warps = round_up(info.block.count(), executor::warp_size) / executor::warp_size;
  const std::uint32_t warp_registers = round_up(std::max(registers, 1U) * executor::warp_size, register_unit);
  const std::uint32_t shared =
      round_up(info.static_shared_bytes + info.dynamic_shared_bytes + device.reserved_shared_bytes, shared_unit);
  const std::uint32_t blocks = std::max(
      1U, std::min({device.blocks_per_multiprocessor, device.threads_per_multiprocessor / executor::warp_size / warps,
                    support::gpu::registers_per_multiprocessor / schedulers / warp_registers * schedulers / warps,
                    device.shared_bytes_per_multiprocessor / std::max(shared, 1U)}));
  const auto* fitting = std::ranges::lower_bound(carve_outs_kib.begin(), carve_outs_kib.end() - 1,
                                                 round_up(blocks * shared, support::kib) / support::kib);
  return {warps, blocks, (gpu.l1_kib - std::min(*fitting, gpu.l1_kib - carve_outs_kib[1])) * support::kib};
}

class launch_recorder final : public recorder {
 public:
  launch_recorder(settings chosen, const support::gpu& device, recorder_hooks hooks)
      : settings_(std::move(chosen)),
        device_(device),
        gpu_(*model::find_card(settings_.card)),
        hooks_(std::move(hooks)) {}

  executor::launch_plan begin_launch(const executor::launch_info& info) override {
    ++launches_;
    kernel& entry = kernels_[info.kernel];
    if (entry.name.empty()) entry.name = ptx::demangle(info.kernel->name);
    const auto is_in_name = [&](const std::string& text) { return entry.name.find(text) != std::string::npos; };
    const bool is_wanted = settings_.only.empty() || std::ranges::any_of(settings_.only, is_in_name);
    current_ = is_wanted && (settings_.launches == 0 || entry.recorded < settings_.launches) ? &entry : nullptr;
    // What a launch that is not recorded leaves in the caches is unknown.
    if (current_ == nullptr || settings_.is_cold) caches_.clear();
    if (current_ == nullptr) return {false, 0, {}};
    if (entry.recorded++ == 0) entry.plan = plan_kernel(info, hooks_.assemble());
    begin_replay(info, entry.plan);
    return {true, settings_.sample_blocks, entry.plan.watched_sites};
  }

  void access(const executor::memory_event& event) override { workers_[event.worker].access(event); }
  void hint(const executor::hint_event& event) override { workers_[event.at.worker].hint(event); }

  void executed(unsigned worker, std::uint32_t site, executor::lane_mask active) override {
    workers_[worker].executed(site, active);
  }

  void end_block(unsigned worker, std::uint64_t block) override {
    replay_->add(block, workers_[worker].end_block(block));
  }

  void end_launch(const executor::launch_info& info, const executor::launch_outcome& outcome) override {
    if (current_ == nullptr) return;
    launch_counts counts{{}, std::vector<std::uint64_t>(current_->plan.timing.blocks.size()), replay_->finish()};
    for (worker& each : workers_) each.finish(counts.sites, counts.passes);
    workers_.clear();
    replay_.reset();

    launch result;
    result.kernel = current_->name;
    result.index = launches_ - 1;
    result.grid = {info.grid.x, info.grid.y, info.grid.z};
    result.block = {info.block.x, info.block.y, info.block.z};
    result.blocks_run = outcome.blocks_run;
    result.completed = outcome.completed;
    result.is_sampled = outcome.completed && outcome.blocks_run < info.grid.count();
    result.target = info.module->target();
    result.compiled = current_->plan.compiled;
    result.remarks = current_->plan.remarks;
    result.timing.card = gpu_.name;
    result.timing.spread = spread_;
    find_demands(result, counts, current_->plan, gpu_);
    summarise(result, info, current_->plan, counts.sites, hooks_.array_at);
    predict_time(result, gpu_);
    hooks_.report(result);
  }

  void transfer(std::uint64_t address, std::uint64_t bytes, bool is_write) override {
    if (!settings_.is_cold) caches_.transfer(address, bytes, is_write);
  }
  void demote_persisting() override { caches_.demote_persisting(); }

 private:
  struct kernel {
    std::string name;
    std::uint64_t recorded = 0;
    kernel_plan plan;
  };

  void begin_replay(const executor::launch_info& info, const kernel_plan& plan) {
    const occupancy held = occupancy_of(info, plan.compiled.registers, device_, gpu_);
    const auto ways =
        static_cast<unsigned>(std::lround(1.0 * hooks_.set_aside_bytes() * model::l2_ways / device_.l2_bytes));
    spread_ = {static_cast<double>(info.grid.count()), 1.0 * held.block_warps, 1.0 * held.blocks, 1, 1, ways};
    caches_.begin_launch(held.l1_bytes, ways);
    const replay::settings order{account_of(info.sites.size(), memory_space::global),
                                 info.grid.count(),
                                 settings_.sample_blocks,
                                 gpu_.multiprocessors,
                                 held.blocks,
                                 held.block_warps};
    replay_ = std::make_unique<replay>(caches_, clock_, order);
    const std::uint64_t at_once = std::min<std::uint64_t>(order.samples() ? order.sample_blocks : order.grid_blocks,
                                                          std::uint64_t{gpu_.multiprocessors} * held.blocks);
    const tracer::settings tracing{&plan.timing, hooks_.window(),           held.block_warps,
                                   at_once,      plan.compiled.stack_frame, &replay_->level};
    for (unsigned i = 0; i < info.workers; ++i) workers_.emplace_back(plan, tracing);
  }

  settings settings_;
  const support::gpu& device_;
  const model::card& gpu_;
  recorder_hooks hooks_;
  std::map<const ptx::function*, kernel> kernels_;
  std::uint64_t launches_ = 0, clock_ = 0;
  model::hierarchy caches_{gpu_};

  const kernel* current_ = nullptr;
  model::layout spread_;
  std::unique_ptr<replay> replay_;
  std::deque<worker> workers_;
};

}  // namespace

std::unique_ptr<recorder> make_recorder(settings chosen, const support::gpu& device, recorder_hooks hooks) {
  return std::make_unique<launch_recorder>(std::move(chosen), device, std::move(hooks));
}

}  // namespace warpmem::profile
