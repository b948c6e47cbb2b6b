// The stand-in runtime's one device, and the frame that every API call runs in.
#pragma once

#include <driver_types.h>

#include <functional>

#include "executor/device.hpp"

namespace warpmem::runtime {

struct device_state {
  device_state();

  executor::device device;
  unsigned architecture = 90;  // the compute capability that is reported
  std::string printed;         // by kernels, and not yet flushed
  std::unique_ptr<executor::observer> observer;
  bool has_asked_for_observer = false;
  bool is_showing_progress = false;
};

// Globals of the runtime are made on first use and never destroyed: programs call it before main() and after.
template <class T>
T& global() {
  static T& instance = *new T;
  return instance;
}
inline device_state& state() { return global<device_state>(); }

// Runs an API call under the runtime's lock, and keeps its error for cudaGetLastError. Ends the process on a fault.
cudaError_t api_call(cudaError_t (*body)(const void*), const void* closure);

template <class Body>
cudaError_t api(const Body& body) {
  return api_call([](const void* closure) -> cudaError_t { return (*static_cast<const Body*>(closure))(); }, &body);
}

// Stores a call's result through the pointer that the caller gave.
template <class T, class Value>
cudaError_t give(T* result, const Value& value) {
  if (result == nullptr) return cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

cudaError_t& last_error();

// As with a GPU, what kernels print appears when the host next waits for the device.
void flush_printed();

void run_kernel(const executor::kernel& code, const executor::launch_config& config,
                std::span<const std::byte> parameters);

[[noreturn]] void stop_process(int status, const std::string& message);
[[noreturn]] void stop_unsupported_call(const std::string& name);

}  // namespace warpmem::runtime

// Gives a function that no public header declares a place among the library's exports.
#define WARPMEM_EXPORT extern "C" __attribute__((visibility("default")))
