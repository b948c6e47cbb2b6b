// Copies and fills.
#include "driver/transfers.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

CUresult copy_box(const cudaMemcpy3DParms& copy, CUstream stream) {
  return in_stream(stream, [&](CUstream in) { return core::submit_copy(copy, in); });
}

CUresult copy_bytes(void* to, const void* from, std::size_t size, cudaMemcpyKind kind, CUstream stream) {
  return copy_box(core::flat_copy(to, size, from, size, size, 1, kind), stream);
}

template <class T>
CUresult fill_box(CUdeviceptr to, std::size_t pitch, T value, std::size_t width, std::size_t height, CUstream stream) {
  return in_stream(stream, [&](CUstream in) {
    return core::submit_pattern({as_pointer(to), pitch, value, sizeof value, width, height}, in);
  });
}

void* side_of(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) stop_unsupported_call("cuMemcpy2D or cuMemcpy3D with a CUDA array");
  return type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : as_pointer(device);
}

// For CUDA_MEMCPY2D and CUDA_MEMCPY3D.
cudaMemcpy3DParms first_slice_of(const auto& copy) {
  const bool is_from_device = copy.srcMemoryType == CU_MEMORYTYPE_DEVICE;
  const cudaMemcpyKind kind = copy.dstMemoryType == CU_MEMORYTYPE_DEVICE
                                  ? (is_from_device ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice)
                                  : (is_from_device ? cudaMemcpyDeviceToHost : cudaMemcpyDefault);
  cudaMemcpy3DParms made{};
  made.srcPtr = {side_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.srcPitch, copy.srcPitch, 0};
  made.dstPtr = {side_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice), copy.dstPitch, copy.dstPitch, 0};
  made.srcPos = {copy.srcXInBytes, copy.srcY, 0};
  made.dstPos = {copy.dstXInBytes, copy.dstY, 0};
  made.extent = {copy.WidthInBytes, copy.Height, 1};
  made.kind = kind;
  return made;
}

}  // namespace

cudaMemcpy3DParms warpmem::driver::as_copy(const CUDA_MEMCPY3D& copy) {
  cudaMemcpy3DParms made = first_slice_of(copy);
  made.srcPtr.ysize = copy.srcHeight;
  made.dstPtr.ysize = copy.dstHeight;
  made.srcPos.z = copy.srcZ;
  made.dstPos.z = copy.dstZ;
  made.extent.depth = copy.Depth;
  return made;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy_bytes(as_pointer(to), as_pointer(from), size, cudaMemcpyDefault, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return copy_bytes(as_pointer(to), from, size, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy_bytes(to, as_pointer(from), size, cudaMemcpyDeviceToHost, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy_bytes(as_pointer(to), as_pointer(from), size, cudaMemcpyDeviceToDevice, stream);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy != nullptr ? copy_box(first_slice_of(*copy), stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy != nullptr ? copy_box(as_copy(*copy), stream) : CUDA_ERROR_INVALID_VALUE;
}

// Defines a blocking call, which has `count` parameters, from its asynchronous twin, and both for each thread's stream.
#define WARPMEM_BLOCKING(wait, call, twin, count, twin_count)                                               \
  CUresult call(WARPMEM_PARAMETERS_##count(twin)) {                                                         \
    const auto submit = [&] { return static_cast<cudaError_t>(twin(WARPMEM_ARGUMENTS_##count, nullptr)); }; \
    return of_stream(core::wait, nullptr, submit);                                                          \
  }                                                                                                         \
  WARPMEM_PER_THREAD(call, ptds, count)                                                                     \
  WARPMEM_PER_THREAD(twin, ptsz, twin_count)

WARPMEM_BLOCKING(copy_and_wait, cuMemcpy, cuMemcpyAsync, 3, 4)
WARPMEM_BLOCKING(copy_and_wait, cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, 3, 4)
WARPMEM_BLOCKING(copy_and_wait, cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, 3, 4)
WARPMEM_BLOCKING(copy_and_wait, cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, 3, 4)
WARPMEM_BLOCKING(copy_and_wait, cuMemcpy2D_v2, cuMemcpy2DAsync_v2, 1, 2)
WARPMEM_BLOCKING(copy_and_wait, cuMemcpy3D_v2, cuMemcpy3DAsync_v2, 1, 2)

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D_v2(copy); }
WARPMEM_PER_THREAD(cuMemcpy2DUnaligned_v2, ptds, 1)

#define WARPMEM_FILLS(bits)                                                                                          \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, std::size_t pitch, std::uint##bits##_t value, std::size_t width, \
                                    std::size_t height, CUstream stream) {                                           \
    return fill_box(to, pitch, value, width, height, stream);                                                        \
  }                                                                                                                  \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, std::uint##bits##_t value, std::size_t count, CUstream stream) {   \
    return fill_box(to, 0, value, count, 1, stream);                                                                 \
  }                                                                                                                  \
  WARPMEM_BLOCKING(fill_by_default, cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async, 5, 6)                          \
  WARPMEM_BLOCKING(fill_by_default, cuMemsetD##bits##_v2, cuMemsetD##bits##Async, 3, 4)

WARPMEM_FILLS(8)
WARPMEM_FILLS(16)
WARPMEM_FILLS(32)
