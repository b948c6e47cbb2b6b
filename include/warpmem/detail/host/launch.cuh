// Kernel launches that return their own error and leave the caller's last error alone.
#pragma once

#include <cuda_runtime.h>

#include <warpmem/detail/host/layout.cuh>

#define WARPMEM_TRY(call)                                                           \
  do {                                                                              \
    if (const cudaError_t failure = (call); failure != cudaSuccess) return failure; \
  } while (false)

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct launch_shape {
  size_t blocks;
  unsigned threads;
  size_t shared_bytes = 0;
};

inline cudaError_t device_attribute(int& value, cudaDeviceAttr attribute) {
  int device = 0;
  WARPMEM_TRY(cudaGetDevice(&device));
  return cudaDeviceGetAttribute(&value, attribute, device);
}

// A kernel must ask for more than 48 KiB. It asks for all there is, so that concurrent calls cannot undercut each
// other.
inline cudaError_t allow_shared(const void* kernel, size_t bytes) {
  if (bytes <= 48 * 1024) return cudaSuccess;
  int limit = 0;
  WARPMEM_TRY(device_attribute(limit, cudaDevAttrMaxSharedMemoryPerBlockOptin));
  cudaFuncAttributes attributes{};
  WARPMEM_TRY(cudaFuncGetAttributes(&attributes, kernel));
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              limit - static_cast<int>(attributes.sharedSizeBytes));
}

// Bulk copies ignore a stream's access-policy window, so arrays under one take the slightly slower cp.async.
template <size_t Count>
bool under_window(const layout (&arrays)[Count], cudaStream_t stream) {
  cudaStreamAttrValue value{};
  if (cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value) != cudaSuccess) cudaGetLastError();
  const layout window = layout::of(static_cast<char*>(value.accessPolicyWindow.base_ptr),
                                   value.accessPolicyWindow.num_bytes, 1, 0, false);
  for (const layout& array : arrays) {
    if (overlap(array, window)) return true;
  }
  return false;
}

template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), launch_shape shape, cudaStream_t stream,
                   cuda::std::common_type_t<Parameters>... arguments) {
  if (shape.blocks > 0x7fffffff) return cudaErrorInvalidValue;
  const auto* entry = reinterpret_cast<const void*>(kernel);
  WARPMEM_TRY(allow_shared(entry, shape.shared_bytes));
  void* addresses[] = {static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(entry, dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), addresses,
                          shape.shared_bytes, stream);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
