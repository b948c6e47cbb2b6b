#include "runtime/state.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <mutex>
#include <utility>

#include "profile/journal.hpp"
#include "runtime/protocol.hpp"

namespace warpmem::runtime {
namespace {

using clock = std::chrono::steady_clock;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

clock::time_point next_progress;

void show_progress(const executor::launch_progress& progress) {
  if (clock::now() < next_progress) return;
  next_progress = clock::now() + std::chrono::milliseconds(200);
  state().is_showing_progress = true;
  const std::string name = ptx::demangle(progress.kernel->name);
  const std::string line = fmt::format("warpmem: {} of {} blocks, {} M instructions, in {}", progress.blocks_done,
                                       progress.blocks, progress.warp_instructions / 1000000, name);
  std::fprintf(stderr, "\r%.79s\033[K", line.c_str());
}

void clear_progress() {
  if (std::exchange(state().is_showing_progress, false)) std::fputs("\r\033[K", stderr);
}

void finish() {
  const std::scoped_lock lock(global<std::recursive_mutex>());
  clear_progress();
  flush_printed();
  state().observer.reset();
}

}  // namespace

device_state::device_state() : architecture(setting(variable::architecture, 90)) {
  device.settings.max_instructions = setting(variable::max_instructions, 0);
  device.settings.threads = setting(variable::threads, 0);
  device.settings.on_print = [this](std::string_view text) {
    constexpr std::size_t max_held = 8 << 20;
    printed += text;
    if (printed.size() > max_held) flush_printed();
  };
  if (isatty(STDERR_FILENO) != 0) device.settings.on_progress = show_progress;
  std::atexit(finish);
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t api_call(cudaError_t (*body)(const void*), const void* closure) {
  const std::scoped_lock lock(global<std::recursive_mutex>());
  try {
    const cudaError_t status = body(closure);
    if (status != cudaSuccess && status != cudaErrorNotReady) last_error() = status;
    return status;
  } catch (const executor::fault& error) {
    stop_process(exit_status::fault, error.what());
  } catch (const executor::unsupported& error) {
    stop_process(exit_status::unsupported, error.what());
  } catch (const std::bad_alloc&) {
    stop_process(exit_status::error, "the host is out of memory");
  } catch (const std::exception& error) {
    stop_process(exit_status::error, error.what());
  }
}

void flush_printed() {
  std::string& text = state().printed;
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  text.clear();
}

void run_kernel(const executor::kernel& code, const executor::launch_config& config,
                std::span<const std::byte> parameters) {
  device_state& self = state();
  if (!std::exchange(self.has_asked_for_observer, true)) self.observer = profile::recorder_from_environment();
  next_progress = clock::now() + std::chrono::seconds(1);
  self.device.launch(code, config, parameters, self.observer.get());
  clear_progress();
}

void stop_process(int status, const std::string& message) {
  std::cout.flush();
  finish();
  std::fflush(nullptr);
  // Names and paths come from the program, and must not reach a terminal as control codes.
  std::string shown = message;
  for (char& c : shown) c = (static_cast<unsigned char>(c) < ' ' && c != '\n') || c == 0x7f ? '?' : c;
  std::fprintf(stderr, "warpmem: %s\n", shown.c_str());
  std::fflush(stderr);
  // The program's destructors would call back into a device that is in no state to answer.
  _exit(status);
}

void stop_unsupported_call(const std::string& name) {
  stop_process(exit_status::unsupported, "unsupported CUDA runtime call " + name);
}

}  // namespace warpmem::runtime
