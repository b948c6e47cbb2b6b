#include "core/execution.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "core/device.hpp"
#include "profile/journal.hpp"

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
  std::fprintf(stderr, "\r%.79s\033[K", line.c_str());
}

}  // namespace

void clear_progress() {
  if (std::exchange(is_showing_progress, false)) std::fputs("\r\033[K", stderr);
}

void run_kernel(const executor::kernel& code, const executor::launch_config& config,
                std::span<const std::byte> parameters) {
  static executor::observer* const observer = profile::recorder_from_environment().release();
  if (isatty(STDERR_FILENO) != 0) state().device.settings.on_progress = show_progress;
  next_progress = clock::now() + std::chrono::seconds(1);
  state().device.launch(code, config, parameters, std::span(&observer, observer != nullptr ? 1 : 0));
  clear_progress();
}

}  // namespace warpmem::core
