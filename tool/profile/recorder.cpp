#include "profile/recorder.hpp"

#include <algorithm>

#include "profile/summary.hpp"

namespace warpmem::profile {
namespace {

class recorder final : public executor::observer {
 public:
  recorder(settings chosen, assembler assemble, std::function<void(launch)> report)
      : settings_(std::move(chosen)), assemble_(std::move(assemble)), report_(std::move(report)) {}

  executor::launch_plan begin_launch(const executor::launch_info& info) override {
    ++launches_;
    kernel& entry = kernels_[info.kernel];
    if (entry.name.empty()) entry.name = ptx::demangle(info.kernel->name);
    const auto is_in_name = [&](const std::string& text) { return entry.name.find(text) != std::string::npos; };
    const bool is_wanted = settings_.only.empty() || std::ranges::any_of(settings_.only, is_in_name);
    current_ = is_wanted && (settings_.launches == 0 || entry.recorded < settings_.launches) ? &entry : nullptr;
    if (current_ == nullptr) return {false, 0, {}};
    if (entry.recorded++ == 0) entry.plan = plan_kernel(info, assemble_());
    for (unsigned i = 0; i < info.workers; ++i) workers_.emplace_back(entry.plan);
    return {true, settings_.sample_blocks, entry.plan.watched_sites};
  }

  void access(const executor::memory_event& event) override { workers_[event.worker].access(event); }

  void executed(unsigned worker, std::uint32_t site, executor::lane_mask active) override {
    workers_[worker].executed(site, active);
  }

  void end_launch(const executor::launch_info& info, const executor::launch_outcome& outcome) override {
    if (current_ == nullptr) return;
    site_results sites;
    for (worker& each : workers_) each.finish(sites);
    workers_.clear();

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
    summarise(result, info, current_->plan, sites);
    report_(std::move(result));
  }

 private:
  struct kernel {
    std::string name;
    std::uint64_t recorded = 0;
    kernel_plan plan;
  };

  settings settings_;
  assembler assemble_;
  std::function<void(launch)> report_;
  std::map<const ptx::function*, kernel> kernels_;
  std::uint64_t launches_ = 0;
  const kernel* current_ = nullptr;
  std::vector<worker> workers_;
};

}  // namespace

std::unique_ptr<executor::observer> make_recorder(settings chosen, assembler assemble,
                                                  std::function<void(launch)> report) {
  return std::make_unique<recorder>(std::move(chosen), std::move(assemble), std::move(report));
}

}  // namespace warpmem::profile
