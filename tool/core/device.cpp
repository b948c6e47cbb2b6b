#include "core/device.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <iostream>
#include <utility>

#include "core/command.hpp"
#include "core/execution.hpp"
#include "core/schedule.hpp"
#include "support/protocol.hpp"

namespace warpmem::core {
namespace {

// Guards `printed` alone, so that the process can end or fork while another thread runs a kernel.
struct printed_lock : std::mutex {};

thread_local bool holds_device_lock = false;
// What each call returns once the device can no longer be reached: from a thread that is ending the process while a
// call is in progress, or from the child of a fork at such a time.
thread_local cudaError_t thread_shut_out = cudaSuccess;
cudaError_t process_shut_out = cudaSuccess;
std::atomic<bool> is_exiting = false;

struct held_device_lock {
  held_device_lock() { holds_device_lock = true; }
  ~held_device_lock() { holds_device_lock = false; }
  std::scoped_lock<std::mutex> lock{device_lock()};
};

bool is_in_use() {
  const bool is_free = !holds_device_lock && device_lock().try_lock();
  if (is_free) device_lock().unlock();
  return !is_free;
}

void finish() {
  is_exiting = true;
  if (is_in_use()) thread_shut_out = cudaErrorCudartUnloading;
  clear_progress();
  flush_printed();
}

// The child has none of the other threads, and what kernels printed is the parent's to write.
void start_child_of_fork() {
  state().printed.clear();
  global<printed_lock>().unlock();
  if (is_in_use() || !is_idle()) process_shut_out = cudaErrorInitializationError;
}

void hold_printed(std::string_view text) {
  constexpr std::size_t max_held = 8 << 20;
  std::unique_lock lock(global<printed_lock>());
  const bool is_full = state().printed.append(text).size() > max_held;
  lock.unlock();
  if (is_full || is_exiting) flush_printed();
}

struct survived_faults {
  bool is_enabled = false;
  std::string reports;
  cudaError_t unreturned = cudaSuccess;
};

cudaError_t stop_or_fail(int status, cudaError_t error, const std::string& report) {
  auto& survived = global<survived_faults>();
  if (!survived.is_enabled) stop_process(status, report, error == cudaErrorAssert);
  clear_progress();
  flush_printed();
  tell_command(support::stop{getpid(), status, report, error == cudaErrorAssert});
  survived.reports += "warpmem: " + report + "\n";
  return error;
}

template <class Body>
cudaError_t catching_faults(const Body& body) {
  try {
    return body();
  } catch (const executor::assertion& error) {
    return stop_or_fail(support::exit_status::fault, cudaErrorAssert, error.what());
  } catch (const executor::fault& error) {
    return stop_or_fail(support::exit_status::fault, cudaErrorLaunchFailure, error.what());
  } catch (const executor::unsupported& error) {
    return stop_or_fail(support::exit_status::unsupported, cudaErrorNotSupported, error.what());
  }
}

}  // namespace

device_state::device_state() : gpu(*command().gpu) {
  device.settings.gpu = &gpu;
  device.settings.max_instructions = command().max_instructions;
  device.settings.threads = command().threads;
  device.settings.on_print = hold_printed;
  device.settings.places_registers = command().check_bytes != 0;
  prepare_for_recording(device.settings);
  pthread_atfork([] { global<printed_lock>().lock(); }, [] { global<printed_lock>().unlock(); }, start_child_of_fork);
  std::atexit(finish);
}

device_state& state() { return global<device_state>(); }

std::mutex& device_lock() { return global<std::mutex>(); }

cudaError_t enter(cudaError_t (*body)(const void*), const void* closure) {
  if (process_shut_out != cudaSuccess) return process_shut_out;
  if (thread_shut_out != cudaSuccess) return thread_shut_out;
  if (holds_device_lock) return body(closure);
  const held_device_lock lock;
  try {
    const cudaError_t status = catching_faults([&] { return body(closure); });
    const cudaError_t of_kernel = std::exchange(global<survived_faults>().unreturned, cudaSuccess);
    return of_kernel != cudaSuccess ? of_kernel : status;
  } catch (const call_error& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    stop_process(support::exit_status::error, "the host is out of memory");
  } catch (const std::exception& error) {
    stop_process(support::exit_status::error, error.what());
  }
}

void survive_faults() { global<survived_faults>().is_enabled = true; }

std::string take_fault_reports() { return std::exchange(global<survived_faults>().reports, {}); }

void contain_faults(const std::function<void()>& body) {
  const cudaError_t status = catching_faults([&] { return body(), cudaSuccess; });
  if (status != cudaSuccess) global<survived_faults>().unreturned = status;
}

void flush_printed() {
  const std::scoped_lock lock(global<printed_lock>());
  std::string& text = state().printed;
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  text.clear();
}

void stop_process(int status, const std::string& message, bool is_assertion) {
  std::cout.flush();
  finish();
  std::fflush(stdout);
  std::fflush(stderr);
  report_stop(status, message, is_assertion);
  // Flushes the other files as exit() does. fflush(nullptr) would wait for a thread that is blocked reading one.
  fcloseall();
  // The program's destructors would call back into a device that is in no state to answer.
  _exit(status);
}

void stop_unsupported_call(const std::string& name) {
  const bool is_drivers = name.starts_with("cu") && !name.starts_with("cuda");
  const std::string report = std::string("unsupported CUDA ") + (is_drivers ? "driver" : "runtime") + " call " + name;
  if (holds_device_lock && global<survived_faults>().is_enabled) throw executor::unsupported(report);
  stop_process(support::exit_status::unsupported, report);
}

}  // namespace warpmem::core
