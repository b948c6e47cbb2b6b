// The one device of a process, and the frame that every call through a door runs in.
#pragma once

#include <driver_types.h>

#include <functional>
#include <mutex>
#include <string>

#include "executor/device.hpp"
#include "support/gpu.hpp"

namespace warpmem::core {

struct device_state {
  device_state();

  const support::gpu& gpu;
  executor::device device;
  std::string printed;  // by kernels, and not yet flushed
};

device_state& state();

// Globals are made on first use and never destroyed: programs call CUDA before main() and after. Each shared library
// has its own instance, so a door reaches core's only through core's functions.
template <class T>
T& global() {
  static T& instance = *new T;
  return instance;
}

// Fails the call in progress, from deep inside it, as a GPU would.
struct call_error {
  cudaError_t status = cudaSuccess;
  std::string reason;
};

// Runs `body` under the device's lock, which every other function of core expects. Ends the process on a fault.
cudaError_t enter(cudaError_t (*body)(const void*), const void* closure);

template <class Body>
cudaError_t enter(const Body& body) {
  return enter([](const void* closure) -> cudaError_t { return (*static_cast<const Body*>(closure))(); }, &body);
}

// For a test runner. From now on a fault, or something unsupported, fails the call in progress and no other.
void survive_faults();
// The reports of those since the last call.
std::string take_fault_reports();
// Runs a kernel from the schedule, which an exception must not leave if the process goes on.
void contain_faults(const std::function<void()>& body);

// For waiting on a condition inside enter().
std::mutex& device_lock();

// Stores a call's result through the pointer that the caller gave.
template <class T, class Value>
cudaError_t give(T* result, const Value& value) {
  if (result == nullptr) return cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

// As with a GPU, what kernels print appears when the host next waits for the device.
void flush_printed();

[[noreturn]] void stop_process(int status, const std::string& message, bool is_assertion = false);
[[noreturn]] void stop_unsupported_call(const std::string& name);

}  // namespace warpmem::core
