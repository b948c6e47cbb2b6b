// How a call of the driver goes through to core. Calls are defined under the names that the library exports, such as
// cuMemAlloc_v2, and cuda.h checks the signatures of those that it declares.
#pragma once

#include <cuda.h>

#include "core/contexts.hpp"
#include "core/forwarding.hpp"

// One of CUDA 12 and 13 renames each of these, and the door has both forms.
#undef cuCtxCreate
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
#undef cuGetProcAddress
#undef cuMemAdvise
#undef cuMemPrefetchAsync

namespace warpmem::driver {

using core::give;
using core::stop_unsupported_call;

inline constexpr int driver_version = 13000;

// The two interfaces number their errors alike, but the runtime has more.
inline CUresult as_result(cudaError_t status) {
  const bool is_the_runtimes = status == cudaErrorInvalidConfiguration || status == cudaErrorInvalidPitchValue;
  return is_the_runtimes ? CUDA_ERROR_INVALID_VALUE : static_cast<CUresult>(status);
}

// Calls `function` under core's lock, once cuInit has been called.
template <class Function, class... Arguments>
CUresult without_context(const Function& function, const Arguments&... arguments) {
  return as_result(core::enter([&] {
    const cudaError_t status = core::check_initialised();
    return status != cudaSuccess ? status : function(arguments...);
  }));
}

template <class Body>
CUresult on_device(CUdevice device, const Body& body) {
  return without_context([&] { return device == 0 ? body() : cudaErrorInvalidDevice; });
}

template <class Function, class... Arguments>
CUresult in_context(const Function& function, const Arguments&... arguments) {
  return without_context([&] {
    const cudaError_t status = core::check_context(core::current_context());
    return status != cudaSuccess ? status : function(arguments...);
  });
}

// What stream 0 means in the call in progress.
inline thread_local CUstream default_stream = nullptr;

// `body` is given the stream that `handle` means. One that the program made has a context of its own.
template <class Body>
CUresult in_stream(CUstream handle, const Body& body) {
  const bool is_default = handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  return is_default ? in_context(body, handle != nullptr ? handle : default_stream) : without_context(body, handle);
}

// For a function of core whose first parameter is the stream.
template <class Function, class... Arguments>
CUresult of_stream(const Function& function, CUstream handle, const Arguments&... arguments) {
  return in_stream(handle, [&](CUstream meant) { return function(meant, arguments...); });
}

inline void* as_pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

// For an enumeration or a struct that has a twin in the runtime's interface.
template <class Twin, class T>
Twin twin(const T& value) {
  static_assert(sizeof(Twin) == sizeof(T));
  return __builtin_bit_cast(Twin, value);
}

template <class... Parameters>
CUresult call_per_thread(CUresult (*call)(Parameters...), Parameters... arguments) {
  default_stream = CU_STREAM_PER_THREAD;
  const CUresult status = call(arguments...);
  default_stream = nullptr;
  return status;
}

}  // namespace warpmem::driver

// Defines NAME_ptsz or NAME_ptds for a call that has `count` parameters. A wrong count does not compile.
#define WARPMEM_PER_THREAD(call, suffix, count)                               \
  WARPMEM_EXPORT CUresult call##_##suffix(WARPMEM_PARAMETERS_##count(call)) { \
    return warpmem::driver::call_per_thread(call, WARPMEM_ARGUMENTS_##count); \
  }
