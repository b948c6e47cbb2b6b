// The calls whose names, arguments or structs differ between CUDA 12 and 13. This file is compiled once for each, with
// the headers of either, so it leaves the toolkit's declarations out and spells the differences itself.
#include <algorithm>
#include <cstring>

#include "core/capture.hpp"
#include "core/events.hpp"
#include "core/memory.hpp"
#include "core/properties.hpp"
#include "cudart/call.hpp"
#include "cudart/per_thread.hpp"

namespace warpmem::cudart {
namespace {

constexpr bool is_cuda_12 = WARPMEM_CUDA_MAJOR == 12;

// Writes the fields of cudaDeviceProp in order.
class property_writer {
 public:
  explicit property_writer(std::byte* start) : start_(start) {}

  template <class T>
  void put(T value) {
    offset_ = (offset_ + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof value;
    std::memcpy(start_ + offset_ - sizeof value, &value, sizeof value);
  }
  void ints(std::initializer_list<cudaDeviceAttr> names) {
    for (const cudaDeviceAttr each : names) put(core::attribute(each));
  }
  void sizes(std::initializer_list<cudaDeviceAttr> names) {
    for (const cudaDeviceAttr each : names) put<std::size_t>(core::attribute(each));
  }
  void int_in_12(cudaDeviceAttr name) {
    if (is_cuda_12) put(core::attribute(name));
  }
  void zeros(int count) {
    while (count-- > 0) put(0);
  }

 private:
  std::byte* start_;
  std::size_t offset_ = 0;
};

cudaError_t get_properties(void* properties, int device) {
  if (properties == nullptr) return cudaErrorInvalidValue;
  if (device != 0) return cudaErrorInvalidDevice;
  property_writer out(static_cast<std::byte*>(properties));
  std::array<char, 256> name{};
  core::device_name().copy(name.data(), name.size() - 1);
  out.put(name);
  out.zeros(7);  // the UUID and the LUID
  out.put(core::total_memory());
  out.sizes({cudaDevAttrMaxSharedMemoryPerBlock});
  out.ints({cudaDevAttrMaxRegistersPerBlock, cudaDevAttrWarpSize});
  out.sizes({cudaDevAttrMaxPitch});
  out.ints({cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ,
            cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ});
  out.int_in_12(cudaDevAttrClockRate);
  out.sizes({cudaDevAttrTotalConstantMemory});
  out.ints({cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor});
  out.sizes({cudaDevAttrTextureAlignment, cudaDevAttrTexturePitchAlignment});
  out.int_in_12(cudaDevAttrGpuOverlap);
  out.ints({cudaDevAttrMultiProcessorCount});
  out.int_in_12(cudaDevAttrKernelExecTimeout);
  out.ints({cudaDevAttrIntegrated, cudaDevAttrCanMapHostMemory});
  out.int_in_12(cudaDevAttrComputeMode);
  out.zeros(2);
  out.int_in_12(cudaDevAttrMaxTexture1DLinearWidth);
  out.zeros(37);  // the limits of arrays and surfaces
  out.sizes({cudaDevAttrSurfaceAlignment});
  out.ints({cudaDevAttrConcurrentKernels});
  out.zeros(5);  // ECC, PCI and TCC
  out.ints({cudaDevAttrAsyncEngineCount, cudaDevAttrUnifiedAddressing});
  out.int_in_12(cudaDevAttrMemoryClockRate);
  out.ints({cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize, cudaDevAttrMaxPersistingL2CacheSize,
            cudaDevAttrMaxThreadsPerMultiProcessor, cudaDevAttrStreamPrioritiesSupported,
            cudaDevAttrGlobalL1CacheSupported, cudaDevAttrLocalL1CacheSupported});
  out.sizes({cudaDevAttrMaxSharedMemoryPerMultiprocessor});
  out.ints({cudaDevAttrMaxRegistersPerMultiprocessor, cudaDevAttrManagedMemory});
  out.zeros(3);  // boards, and host atomics
  out.int_in_12(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  out.ints({cudaDevAttrPageableMemoryAccess, cudaDevAttrConcurrentManagedAccess, cudaDevAttrComputePreemptionSupported,
            cudaDevAttrCanUseHostPointerForRegisteredMem, cudaDevAttrCooperativeLaunch});
  out.zeros(is_cuda_12 ? 1 : 0);  // launches on several devices
  out.sizes({cudaDevAttrMaxSharedMemoryPerBlockOptin});
  out.zeros(2);  // host page tables, and direct access
  out.ints({cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrMaxAccessPolicyWindowSize});
  out.sizes({cudaDevAttrReservedSharedMemoryPerBlock});
  out.ints({cudaDevAttrHostRegisterSupported});
  out.zeros(3);
  out.ints({cudaDevAttrMemoryPoolsSupported});
  out.zeros(8 + 63);  // features that are not there, and the reserved fields
  return cudaSuccess;
}

}  // namespace

int runtime_version() { return is_cuda_12 ? 12090 : 13000; }
cudaError_t for_this_version(cudaError_t status) {
  return !is_cuda_12 && status == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : status;
}

#if WARPMEM_CUDA_MAJOR == 12
#define WARPMEM_V2_IN_12(name) name##_v2
#else
#define WARPMEM_V2_IN_12(name) name
#endif

WARPMEM_EXPORT cudaError_t WARPMEM_V2_IN_12(cudaGetDeviceProperties)(void* properties, int device) {
  return api([&] { return get_properties(properties, device); });
}

// Its later arguments differ, and none of those is read.
WARPMEM_EXPORT cudaError_t cudaMemAdvise(const void* pointer, std::size_t size) {
  return api(core::advise, pointer, size);
}

WARPMEM_EXPORT cudaError_t WARPMEM_V2_IN_12(cudaMemPrefetchAsync)(const void* pointer, std::size_t size,
                                                                  cudaMemLocation to, unsigned flags, cudaStream_t in) {
  return api(core::prefetch, pointer, size, to, flags, in);
}

WARPMEM_EXPORT cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api(core::elapsed_time, milliseconds, start, end);
}

#if WARPMEM_CUDA_MAJOR == 12

WARPMEM_EXPORT cudaError_t cudaMemAdvise_v2(const void* pointer, std::size_t size) {
  return cudaMemAdvise(pointer, size);
}

WARPMEM_EXPORT cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t size, int device, cudaStream_t in) {
  const cudaMemLocation to{device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
  return cudaMemPrefetchAsync_v2(pointer, size, to, 0, in);
}

WARPMEM_EXPORT cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

WARPMEM_EXPORT cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                                       unsigned long long* id, cudaGraph_t* graph,
                                                       const cudaGraphNode_t** nodes, std::size_t* count) {
  return api(core::get_capture_info, stream, status, id, graph, nodes, count);
}

WARPMEM_EXPORT cudaError_t cudaThreadSynchronize() { return api(core::synchronize); }

WARPMEM_PER_THREAD(cudaMemPrefetchAsync, 4)
WARPMEM_PER_THREAD(cudaMemPrefetchAsync_v2, 5)
WARPMEM_PER_THREAD(cudaStreamGetCaptureInfo_v2, 6)

#else

WARPMEM_EXPORT cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                                    unsigned long long* id, cudaGraph_t* graph,
                                                    const cudaGraphNode_t** nodes, const cudaGraphEdgeData** edges,
                                                    std::size_t* count) {
  if (edges != nullptr) stop_unsupported_call("cudaStreamGetCaptureInfo for the data of edges");
  return api(core::get_capture_info, stream, status, id, graph, nodes, count);
}

WARPMEM_PER_THREAD(cudaMemPrefetchAsync, 5)
WARPMEM_PER_THREAD(cudaStreamGetCaptureInfo, 7)

#endif

}  // namespace warpmem::cudart
