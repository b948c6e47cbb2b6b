#include "core/execution.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "core/checks.hpp"
#include "core/command.hpp"
#include "profile/recorder.hpp"
#include "support/printable.hpp"

namespace warpmem::core {
namespace {

using clock = std::chrono::steady_clock;

bool is_showing_progress = false;
clock::time_point next_progress;

void show_progress(const executor::launch_progress& progress) {
  if (clock::now() < next_progress) return;
  next_progress = clock::now() + std::chrono::milliseconds(200);
  is_showing_progress = true;
  const std::string name = ptx::demangle(progress.kernel->name);
  const std::string line = fmt::format("warpmem: {} of {} blocks, {} M instructions, in {}", progress.blocks_done,
                                       progress.blocks, progress.warp_instructions / 1000000, name);
  std::fprintf(stderr, "\r%.79s\033[K", support::printable(line).c_str());
}

struct observers {
  observers() {
    if (hazards::checker* active = checks()) all.push_back(&active->observer());
    const std::optional<profile::settings> chosen = profile::recording_settings(command().folder);
    if (!chosen) return;
    recorder = profile::make_recorder(
        *chosen, [this] { return running->owner->assemble(running->code(), running->code().module->target()); },
        [](const profile::launch& ended) { profile::append_to_journal(command().folder, ended); });
    all.push_back(recorder.get());
  }

  const core::kernel* running = nullptr;  // or the last that ran
  std::unique_ptr<executor::observer> recorder;
  std::vector<executor::observer*> all;
};

}  // namespace

void clear_progress() {
  if (std::exchange(is_showing_progress, false)) std::fputs("\r\033[K", stderr);
}

void prepare_for_recording(executor::device_settings&) {}
void note_transfer(std::uint64_t, std::uint64_t, bool) {}
cudaError_t reset_persisting_lines() { return cudaSuccess; }

void run_kernel(const core::kernel& kernel, const executor::launch_config& config,
                std::span<const std::byte> parameters, const cudaAccessPolicyWindow&) {
  auto& self = global<observers>();
  if (std::exchange(self.running, &kernel) == nullptr) tell_command(support::first_launch{});
  if (isatty(STDERR_FILENO) != 0) state().device.settings.on_progress = show_progress;
  next_progress = clock::now() + std::chrono::seconds(1);
  state().device.launch(kernel.code(), config, parameters, self.all);
  clear_progress();
}

}  // namespace warpmem::core
