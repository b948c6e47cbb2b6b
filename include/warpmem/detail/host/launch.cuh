// Kernel launches that return their own error and leave the caller's last error alone.
#pragma once

#include <cuda_runtime.h>

#include <warpmem/detail/base/limits.cuh>
#include <warpmem/detail/host/layout.cuh>
#include <warpmem/device/options.cuh>

#define WARPMEM_TRY(call)                                                           \
  do {                                                                              \
    if (const cudaError_t failure = (call); failure != cudaSuccess) return failure; \
  } while (false)

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The base of a call that only takes the stream from its options.
struct needs_no_scratch {
  template <class... Arguments>
  [[nodiscard]] constexpr size_t scratch_bytes(const Arguments&...) const {
    return 0;
  }
};

inline cudaError_t device_attribute(int& value, cudaDeviceAttr attribute) {
  int device = 0;
  WARPMEM_TRY(cudaGetDevice(&device));
  return cudaDeviceGetAttribute(&value, attribute, device);
}

template <class... Parameters>
cudaError_t query_limits(device_limits& limits, void (*kernel)(Parameters...)) {
  int device = 0;
  cudaFuncAttributes compiled{};
  WARPMEM_TRY(cudaGetDevice(&device));
  WARPMEM_TRY(cudaFuncGetAttributes(&compiled, reinterpret_cast<const void*>(kernel)));
  cudaError_t status = cudaSuccess;
  const auto ask = [&](cudaDeviceAttr attribute) {
    int value = 0;
    if (status == cudaSuccess) status = cudaDeviceGetAttribute(&value, attribute, device);
    return static_cast<size_t>(value);
  };
  constexpr size_t register_granularity = 8;
  const size_t registers = round_up(max<size_t>(compiled.numRegs, 1), register_granularity);
  limits.multiprocessors = ask(cudaDevAttrMultiProcessorCount);
  limits.multiprocessor_threads =
      min(ask(cudaDevAttrMaxThreadsPerMultiProcessor), ask(cudaDevAttrMaxRegistersPerMultiprocessor) / registers);
  limits.multiprocessor_shared = ask(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  limits.block_threads = compiled.maxThreadsPerBlock;
  limits.block_shared = ask(cudaDevAttrMaxSharedMemoryPerBlockOptin) - compiled.sharedSizeBytes;
  limits.block_overhead = ask(cudaDevAttrReservedSharedMemoryPerBlock) + compiled.sharedSizeBytes;
  return status;
}

// A kernel must ask for more than 48 KiB of shared memory, static and dynamic together. It asks for all there is, so
// that concurrent calls cannot undercut each other.
inline cudaError_t allow_shared(const void* kernel, size_t bytes) {
  if (bytes == 0) return cudaSuccess;
  cudaFuncAttributes compiled{};
  WARPMEM_TRY(cudaFuncGetAttributes(&compiled, kernel));
  if (compiled.sharedSizeBytes + bytes <= static_shared_limit) return cudaSuccess;
  int limit = 0;
  WARPMEM_TRY(device_attribute(limit, cudaDevAttrMaxSharedMemoryPerBlockOptin));
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              limit - static_cast<int>(compiled.sharedSizeBytes));
}

// Bulk copies ignore a stream's access-policy window, so arrays under one take the slightly slower cp.async.
inline layout window_of(cudaStream_t stream) {
  cudaStreamAttrValue value{};
  if (cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value) != cudaSuccess) cudaGetLastError();
  return layout::of(static_cast<char*>(value.accessPolicyWindow.base_ptr), value.accessPolicyWindow.num_bytes, 1, 0,
                    false);
}

template <size_t Count>
bool under_window(const layout (&arrays)[Count], cudaStream_t stream) {
  const layout window = window_of(stream);
  for (const layout& array : arrays) {
    if (overlap(array, window)) return true;
  }
  return false;
}

template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), launch_shape shape, cudaStream_t stream,
                   cuda::std::common_type_t<Parameters>... arguments) {
  if (kernel == nullptr || shape.blocks > max_grid_blocks) return cudaErrorInvalidValue;
  const auto* entry = reinterpret_cast<const void*>(kernel);
  WARPMEM_TRY(allow_shared(entry, shape.shared_bytes));
  void* addresses[] = {static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(entry, dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), addresses,
                          shape.shared_bytes, stream);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
