#include "core/properties.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/streams.hpp"

namespace warpmem::core {
namespace {

struct architecture_limits {
  unsigned architecture;
  int shared_kib;  // of a multiprocessor
  int threads, blocks;
  int l2_mib;
};

// A T4, an A100, an A10, an L4, an H100 and an RTX 5090.
constexpr architecture_limits known_limits[] = {{75, 64, 1024, 16, 4},   {80, 164, 2048, 32, 40},
                                                {86, 100, 1536, 16, 6},  {89, 100, 1536, 24, 48},
                                                {90, 228, 2048, 32, 50}, {120, 100, 1536, 24, 96}};

struct settings {
  std::map<cudaLimit, std::size_t> limits = {
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0}};
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

}  // namespace

int attribute(cudaDeviceAttr name) {
  const int architecture = static_cast<int>(state().architecture);
  architecture_limits limits = known_limits[0];
  for (const architecture_limits& each : known_limits)
    limits = each.architecture <= state().architecture ? each : limits;
  const int reserved_shared = architecture >= 80 ? 1024 : 0;
  // clang-format off
  switch (name) {
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY: return 1024;
    case cudaDevAttrMaxBlockDimZ: return 64;
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxPitch: return INT32_MAX;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return 65535;
    case cudaDevAttrMaxSharedMemoryPerBlock: return 48 << 10;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return limits.shared_kib << 10;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return (limits.shared_kib << 10) - reserved_shared;
    case cudaDevAttrReservedSharedMemoryPerBlock: return reserved_shared;
    case cudaDevAttrTotalConstantMemory:
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return 65536;
    case cudaDevAttrWarpSize:
    case cudaDevAttrTexturePitchAlignment: return 32;
    case cudaDevAttrTextureAlignment:
    case cudaDevAttrSurfaceAlignment: return 512;
    case cudaDevAttrMaxTexture1DLinearWidth: return 1 << 28;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return 1000000;
    case cudaDevAttrGlobalMemoryBusWidth: return 64;
    case cudaDevAttrMultiProcessorCount: return static_cast<int>(state().device.settings.multiprocessors);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return limits.threads;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return limits.blocks;
    case cudaDevAttrComputeCapabilityMajor: return architecture / 10;
    case cudaDevAttrComputeCapabilityMinor: return architecture % 10;
    case cudaDevAttrL2CacheSize: return limits.l2_mib << 20;
    case cudaDevAttrMaxPersistingL2CacheSize: return architecture >= 80 ? (limits.l2_mib << 20) / 8 * 5 : 0;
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

std::size_t total_memory() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

std::string device_name() { return "warpmem emulated sm_" + std::to_string(state().architecture); }

cudaError_t get_limit(std::size_t* value, cudaLimit name) {
  const auto& limits = global<settings>().limits;
  return limits.contains(name) ? give(value, limits.at(name)) : cudaErrorUnsupportedLimit;
}

cudaError_t set_limit(cudaLimit name, std::size_t value) {
  auto& limits = global<settings>().limits;
  if (!limits.contains(name)) return cudaErrorUnsupportedLimit;
  if (const cudaError_t status = check_not_capturing(); status != cudaSuccess) return status;
  if (name == cudaLimitPersistingL2CacheSize) {
    const std::size_t largest = attribute(cudaDevAttrMaxPersistingL2CacheSize);
    if (largest == 0) return cudaErrorUnsupportedLimit;
    if (value > largest) return cudaErrorInvalidValue;
    // The set-aside is a whole number of the cache's sixteen ways.
    const std::size_t way = attribute(cudaDevAttrL2CacheSize) / 16;
    value = (value + way - 1) / way * way;
  }
  if (name == cudaLimitMallocHeapSize) state().device.settings.heap_bytes = value;
  return give(&limits[name], value);
}

cudaError_t set_device_flags(unsigned flags) { return give(&global<settings>().flags, flags | cudaDeviceMapHost); }

cudaError_t get_device_flags(unsigned* flags) { return give(flags, global<settings>().flags); }

cudaError_t set_cache_config(cudaFuncCache config) { return give(&global<settings>().cache, config); }

cudaError_t get_cache_config(cudaFuncCache* config) { return give(config, global<settings>().cache); }

cudaError_t reset_device() {
  flush_printed();
  state().device.reset();
  global<settings>() = {};
  state().device.settings.heap_bytes = global<settings>().limits[cudaLimitMallocHeapSize];
  return cudaSuccess;
}

}  // namespace warpmem::core
