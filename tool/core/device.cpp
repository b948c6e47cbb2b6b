#include "core/device.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <mutex>

#include "core/execution.hpp"
#include "support/protocol.hpp"

namespace warpmem::core {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

const support::gpu& chosen_gpu() {
  const support::gpu* found = support::find_gpu(setting(support::variable::architecture, 0));
  return found != nullptr ? *found : support::default_gpu;
}

void finish() {
  const std::scoped_lock lock(global<std::recursive_mutex>());
  clear_progress();
  flush_printed();
}

}  // namespace

device_state::device_state() : gpu(chosen_gpu()) {
  device.settings.gpu = &gpu;
  device.settings.max_instructions = setting(support::variable::max_instructions, 0);
  device.settings.threads = setting(support::variable::threads, 0);
  device.settings.on_print = [this](std::string_view text) {
    constexpr std::size_t max_held = 8 << 20;
    printed += text;
    if (printed.size() > max_held) flush_printed();
  };
  std::atexit(finish);
}

device_state& state() { return global<device_state>(); }

cudaError_t enter(cudaError_t (*body)(const void*), const void* closure) {
  const std::scoped_lock lock(global<std::recursive_mutex>());
  try {
    return body(closure);
  } catch (const executor::fault& error) {
    stop_process(support::exit_status::fault, error.what());
  } catch (const executor::unsupported& error) {
    stop_process(support::exit_status::unsupported, error.what());
  } catch (const std::bad_alloc&) {
    stop_process(support::exit_status::error, "the host is out of memory");
  } catch (const std::exception& error) {
    stop_process(support::exit_status::error, error.what());
  }
}

void flush_printed() {
  std::string& text = state().printed;
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  text.clear();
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
  stop_process(support::exit_status::unsupported, "unsupported CUDA runtime call " + name);
}

}  // namespace warpmem::core
