#include "core/properties.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/capture.hpp"
#include "core/pools.hpp"

namespace warpmem::core {
namespace {

// The set-aside of L2 is a whole number of the cache's ways. An H100 starts with three.
constexpr std::size_t l2_ways = 16, initial_l2_ways = 3;
constexpr std::size_t max_stack_bytes = 512 << 10, max_fetch_granularity = 128;

std::size_t l2_way_bytes() { return attribute(cudaDevAttrL2CacheSize) / l2_ways; }

struct settings {
  std::map<cudaLimit, std::size_t> limits = {
      {cudaLimitStackSize, 1024},
      {cudaLimitPrintfFifoSize, std::size_t{state().gpu.multiprocessors} * 64 * support::kib},
      {cudaLimitMallocHeapSize, 8 << 20},
      {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64},
      {cudaLimitPersistingL2CacheSize,
       std::min<std::size_t>(initial_l2_ways * l2_way_bytes(), attribute(cudaDevAttrMaxPersistingL2CacheSize))}};
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

}  // namespace

int attribute(cudaDeviceAttr name) {
  const int architecture = static_cast<int>(state().gpu.architecture);
  const support::gpu& gpu = state().gpu;
  // Newer than CUDA 12.4.
  constexpr int host_numa_pools_supported = 142, host_pools_supported = 144;
  if (const int number = name; number == host_numa_pools_supported || number == host_pools_supported) return 1;
  // clang-format off
  switch (name) {
    case cudaDevAttrMaxThreadsPerBlock: return support::gpu::max_block_threads;
    case cudaDevAttrMaxBlockDimX: return support::gpu::max_block[0];
    case cudaDevAttrMaxBlockDimY: return support::gpu::max_block[1];
    case cudaDevAttrMaxBlockDimZ: return support::gpu::max_block[2];
    case cudaDevAttrMaxGridDimX: return support::gpu::max_grid[0];
    case cudaDevAttrMaxGridDimY: return support::gpu::max_grid[1];
    case cudaDevAttrMaxGridDimZ: return support::gpu::max_grid[2];
    case cudaDevAttrMaxPitch: return INT32_MAX;
    case cudaDevAttrMaxSharedMemoryPerBlock: return support::gpu::default_shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return gpu.shared_bytes_per_multiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return gpu.max_shared_bytes();
    case cudaDevAttrReservedSharedMemoryPerBlock: return gpu.reserved_shared_bytes;
    case cudaDevAttrTotalConstantMemory: return 64 * support::kib;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return support::gpu::registers_per_multiprocessor;
    case cudaDevAttrWarpSize:
    case cudaDevAttrTexturePitchAlignment: return 32;
    case cudaDevAttrTextureAlignment:
    case cudaDevAttrSurfaceAlignment: return 512;
    case cudaDevAttrMaxTexture1DLinearWidth: return 1 << 28;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return 1000000;
    case cudaDevAttrGlobalMemoryBusWidth: return 64;
    case cudaDevAttrMultiProcessorCount: return static_cast<int>(state().device.settings.multiprocessors);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return gpu.threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return gpu.blocks_per_multiprocessor;
    case cudaDevAttrComputeCapabilityMajor: return architecture / 10;
    case cudaDevAttrComputeCapabilityMinor: return architecture % 10;
    case cudaDevAttrL2CacheSize: return gpu.l2_bytes;
    case cudaDevAttrMaxPersistingL2CacheSize: return architecture >= 80 ? gpu.l2_bytes / 8 * 5 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize: return architecture >= 80 ? 128 << 20 : 0;
    case cudaDevAttrAsyncEngineCount:
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return 2;
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrMemoryPoolsSupported: return 1;
    default: return 0;  // a feature that is not there
  }
  // clang-format on
}

cudaError_t get_attribute(int* value, cudaDeviceAttr name) {
  // Above every attribute that a toolkit has yet. The program may have been built with a newer one than the tool.
  constexpr int no_attribute = 192;
  const auto number = static_cast<int>(name);
  return number > 0 && number < no_attribute ? give(value, attribute(name)) : cudaErrorInvalidValue;
}

std::size_t total_memory() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

std::string device_name() { return "warpmem emulated sm_" + std::to_string(state().gpu.architecture); }

cudaError_t get_limit(std::size_t* value, cudaLimit name) {
  const auto& limits = global<settings>().limits;
  return limits.contains(name) ? give(value, limits.at(name)) : cudaErrorUnsupportedLimit;
}

cudaError_t set_limit(cudaLimit name, std::size_t value) {
  auto& limits = global<settings>().limits;
  if (!limits.contains(name)) return cudaErrorUnsupportedLimit;
  if (const cudaError_t status = check_unsafe_call(); status != cudaSuccess) return status;
  if (name == cudaLimitPersistingL2CacheSize) {
    const std::size_t largest = attribute(cudaDevAttrMaxPersistingL2CacheSize);
    if (largest == 0) return cudaErrorUnsupportedLimit;
    if (value > largest) return cudaErrorInvalidValue;
    value = (value + l2_way_bytes() - 1) / l2_way_bytes() * l2_way_bytes();
  }
  if ((name == cudaLimitStackSize && value > max_stack_bytes) ||
      (name == cudaLimitMaxL2FetchGranularity && value > max_fetch_granularity) ||
      (name == cudaLimitMallocHeapSize && state().device.has_used_heap && value != limits[name])) {
    return cudaErrorInvalidValue;
  }
  if (name == cudaLimitMallocHeapSize) state().device.settings.heap_bytes = value;
  return give(&limits[name], value);
}

cudaError_t set_device_flags(unsigned flags) {
  if ((flags & ~cudaDeviceMask) != 0 || std::popcount(flags & cudaDeviceScheduleMask) > 1) return cudaErrorInvalidValue;
  return give(&global<settings>().flags, flags | cudaDeviceMapHost);
}

cudaError_t get_device_flags(unsigned* flags) { return give(flags, global<settings>().flags); }

cudaError_t set_cache_config(cudaFuncCache config) { return give(&global<settings>().cache, config); }

cudaError_t get_cache_config(cudaFuncCache* config) { return give(config, global<settings>().cache); }

cudaError_t reset_device() {
  if (is_in_host_function()) return cudaErrorNotPermitted;
  wait_for_all();
  reset_streams();
  empty_pools();
  state().device.reset();
  global<settings>() = {};
  state().device.settings.heap_bytes = global<settings>().limits[cudaLimitMallocHeapSize];
  return cudaSuccess;
}

}  // namespace warpmem::core
