// The device's attributes and limits, and the calls that concern it as a whole.
#include "core/execution.hpp"
#include "core/properties.hpp"
#include "core/streams.hpp"
#include "cudart/api.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

cudaError_t check_device(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return api([&] { return give(count, 1); });
}

cudaError_t cudaGetDevice(int* device) {
  return api([&] { return give(device, 0); });
}

cudaError_t cudaSetDevice(int device) {
  return api([&] { return check_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return cudaGetDevice(device); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return api([&] { return device == 0 && peer == 0 ? give(can, 0) : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return api([&] {
    if (text == nullptr || size <= 0) return cudaErrorInvalidValue;
    text[std::string_view("0000:00:00.0").copy(text, size - 1)] = '\0';
    return check_device(device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int device) {
  return api([&] { return device == 0 ? core::get_attribute(value, name) : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(std::size_t* width, const cudaChannelFormatDesc*, int device) {
  return api([&] {
    return device == 0 ? give(width, core::attribute(cudaDevAttrMaxTexture1DLinearWidth)) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, core::lowest_priority);
  give(greatest, core::highest_priority);
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api([&] { return give(version, runtime_version()); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit name) { return api(core::get_limit, value, name); }

cudaError_t cudaDeviceSetLimit(cudaLimit name, std::size_t value) { return api(core::set_limit, name, value); }

cudaError_t cudaCtxResetPersistingL2Cache() { return api(core::reset_persisting_lines); }

cudaError_t cudaSetDeviceFlags(unsigned flags) { return api(core::set_device_flags, flags); }

cudaError_t cudaGetDeviceFlags(unsigned* flags) { return api(core::get_device_flags, flags); }

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) { return api(core::set_cache_config, config); }

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) { return api(core::get_cache_config, config); }

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return api([&] { return give(config, cudaSharedMemBankSizeFourByte); });
}

cudaError_t cudaDeviceSynchronize() { return api(core::synchronize); }

cudaError_t cudaDeviceReset() { return api(core::reset_device); }

WARPMEM_EXPORT cudaError_t cudaProfilerStart() { return cudaSuccess; }

WARPMEM_EXPORT cudaError_t cudaProfilerStop() { return cudaSuccess; }
