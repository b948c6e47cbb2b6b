#include "core/execution.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <set>
#include <utility>

#include "core/checks.hpp"
#include "core/command.hpp"
#include "core/properties.hpp"
#include "profile/recorder.hpp"
#include "support/printable.hpp"

namespace warpmem::core {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::chrono::seconds patience{4};

bool is_showing_progress = false;
clock::time_point next_progress;

// Once, and only under `explain` with neither option.
std::optional<clock::time_point> time_to_suggest;

void suggest_shortcuts() {
  if (!time_to_suggest || clock::now() < *time_to_suggest) return;
  time_to_suggest.reset();
  clear_progress();
  tell_command(support::warning{
      "still running. For a quicker report, --stop-after N ends the program after N launches,\n"
      "and --sample-blocks N runs N blocks of each and scales its time. Ctrl-C reports what has run."});
}

void show_progress(const executor::launch_progress& progress) {
  suggest_shortcuts();
  if (clock::now() < next_progress) return;
  next_progress = clock::now() + std::chrono::milliseconds(200);
  is_showing_progress = true;
  const std::string name = ptx::demangle(progress.kernel->name);
  const std::string line = fmt::format("warpmem: {} of {} blocks, {} M instructions, in {}", progress.blocks_done,
                                       progress.blocks, progress.warp_instructions / 1000000, name);
  std::fprintf(stderr, "\r%.79s\033[K", support::printable(line).c_str());
}

std::optional<profile::settings> recording() { return profile::recording_settings(command().folder); }

model::priority priority_of(cudaAccessProperty property) {
  return property == cudaAccessPropertyPersisting  ? model::priority::last
         : property == cudaAccessPropertyStreaming ? model::priority::first
                                                   : model::priority::normal;
}

std::uint32_t set_aside_bytes() {
  std::size_t bytes = 0;
  get_limit(&bytes, cudaLimitPersistingL2CacheSize);
  return bytes;
}

profile::array_extent array_at(std::uint64_t address) {
  const executor::allocation* found = state().device.memory().find(address);
  if (found == nullptr) return {};
  return {found->address, found->size, found->is_host_visible() && found->kind != executor::memory_kind::managed};
}

void report_bad_read(const std::string& line, const std::string& report) {
  struct reported_lines : std::set<std::string> {
    std::mutex lock;
  };
  auto& reported = global<reported_lines>();
  const std::scoped_lock held(reported.lock);
  if (reported.insert(line).second) tell_command(support::bad_read{report});
}

struct observers {
  observers() {
    if (hazards::checker* active = checks()) all.push_back(&active->observer());
    const std::optional<profile::settings> chosen = recording();
    if (!chosen) return;
    launches_left = chosen->stop_after;
    if (chosen->stop_after == 0 && chosen->sample_blocks == 0) time_to_suggest = clock::now() + patience;
    recorder = profile::make_recorder(
        *chosen, state().gpu,
        {[this] { return running->owner->assemble(running->code(), running->code().module->target()); },
         [this] { return window; }, set_aside_bytes, array_at,
         [this](const profile::launch& ended) {
           profile::append_to_journal(command().folder, ended);
           is_done = launches_left == 1;
           if (launches_left != 0) --launches_left;
         }});
    all.push_back(recorder.get());
  }

  const core::kernel* running = nullptr;  // or the last that ran
  profile::l2_window window;              // of that launch
  std::unique_ptr<profile::recorder> recorder;
  std::vector<executor::observer*> all;
  std::uint64_t launches_left = 0;  // to record before --stop-after ends the program; 0 for no limit
  bool is_done = false;
};

// The command kills this process and the program's others, so what they have printed must be out first.
[[noreturn]] void end_program() {
  flush_printed();
  std::cout.flush();
  std::fflush(stdout);
  tell_command(support::last_launch{});
  _exit(0);
}

}  // namespace

void clear_progress() {
  if (std::exchange(is_showing_progress, false)) std::fputs("\r\033[K", stderr);
}

void prepare_for_recording(executor::device_settings& settings) {
  const std::optional<profile::settings> chosen = recording();
  if (!chosen) return;
  const model::card& card = *model::find_card(chosen->card);
  const bool is_that_card = chosen->names_card || card.architecture == settings.gpu->architecture;
  settings.multiprocessors = is_that_card ? card.multiprocessors : settings.gpu->multiprocessors;
  if (chosen->keeps_going) settings.on_bad_read = report_bad_read;
}

void note_transfer(std::uint64_t address, std::uint64_t bytes, bool is_write) {
  if (const auto& recorder = global<observers>().recorder) recorder->transfer(address, bytes, is_write);
}

cudaError_t reset_persisting_lines() {
  if (const auto& recorder = global<observers>().recorder) recorder->demote_persisting();
  return cudaSuccess;
}

void run_kernel(const core::kernel& kernel, const executor::launch_config& config,
                std::span<const std::byte> parameters, const cudaAccessPolicyWindow& window) {
  auto& self = global<observers>();
  if (std::exchange(self.running, &kernel) == nullptr) tell_command(support::first_launch{});
  if (time_to_suggest || isatty(STDERR_FILENO) != 0) state().device.settings.on_progress = show_progress;
  next_progress = isatty(STDERR_FILENO) != 0 ? clock::now() + std::chrono::seconds(1) : clock::time_point::max();
  self.window = {reinterpret_cast<std::uint64_t>(window.base_ptr), window.num_bytes, window.hitRatio,
                 priority_of(window.hitProp), priority_of(window.missProp)};
  state().device.launch(kernel.code(), config, parameters, self.all);
  clear_progress();
  if (self.is_done) end_program();
}

}  // namespace warpmem::core
