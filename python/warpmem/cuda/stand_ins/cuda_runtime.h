// The runtime's calls that the library makes, as requests to the host. NVRTC has the runtime's types.
#pragma once

#include "requests.h"

// The host takes the place of this function.
extern "C" __noinline__ void warpmem_ask_host(size_t* message) { asm volatile("" ::"l"(message) : "memory"); }

namespace warpmem::python {

// The runtime's errors and attributes have the driver's numbers, but for those of kernels.
template <class... Arguments>
__forceinline__ cudaError_t ask(request what, Arguments... arguments) {
  size_t message[] = {static_cast<size_t>(what), (size_t)arguments...};
  warpmem_ask_host(message);
  return static_cast<cudaError_t>(message[0]);
}

inline cudaError_t kernel_attributes(cudaFuncAttributes* found, const void* kernel) {
  enum { max_threads = 0, static_shared = 1, registers = 4 };
  int shared = 0;
  ask(request::kernel_attribute, &found->maxThreadsPerBlock, max_threads, kernel);
  ask(request::kernel_attribute, &shared, static_shared, kernel);
  found->sharedSizeBytes = shared;
  return ask(request::kernel_attribute, &found->numRegs, registers, kernel);
}

}  // namespace warpmem::python

// Macros, because NVRTC declares most of these names for launches from a kernel.
#define WARPMEM_ASK(what, ...) ::warpmem::python::ask(::warpmem::python::request::what, __VA_ARGS__)
#define cudaGetDevice(device) cudaSuccess
#define cudaGetLastError() static_cast<void>(0)
#define cudaDeviceGetAttribute(value, attribute, device) WARPMEM_ASK(device_attribute, value, attribute)
#define cudaFuncGetAttributes ::warpmem::python::kernel_attributes
#define cudaFuncSetAttribute(...) WARPMEM_ASK(set_kernel_attribute, __VA_ARGS__)
#define cudaStreamGetAttribute(...) WARPMEM_ASK(stream_attribute, __VA_ARGS__)
#define cudaMemsetAsync(...) WARPMEM_ASK(fill, __VA_ARGS__)
#define cudaLaunchKernel(kernel, grid, block, arguments, shared, stream) \
  WARPMEM_ASK(launch, kernel, (grid).x, (block).x, shared, stream, arguments)
// Scratch memory comes from the caller's own allocator.
#define cudaMallocAsync(...) cudaErrorNotSupported
#define cudaFreeAsync(...) cudaErrorNotSupported
