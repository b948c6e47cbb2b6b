// What the device says of itself, and the names of errors.
#include "core/error_texts.hpp"
#include "core/properties.hpp"
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

constexpr std::pair<CUresult, const char*> result_names[] = {
#include "result_names.inc"
};

cudaError_t give_text(char* text, int size, std::string_view value) {
  if (text == nullptr || size <= 0) return cudaErrorInvalidValue;
  text[value.copy(text, size - 1)] = '\0';
  return cudaSuccess;
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  give(name, nullptr);
  for (const auto& [code, text] : result_names) {
    if (code == error) return as_result(give(name, text));
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult status = cuGetErrorName(error, text);
  const char* known = core::error_text(static_cast<cudaError_t>(error));
  if (status == CUDA_SUCCESS && known != nullptr) *text = known;
  return status;
}

CUresult cuDriverGetVersion(int* version) { return as_result(give(version, driver_version)); }

CUresult cuDeviceGetCount(int* count) {
  return without_context([&] { return give(count, 1); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&] { return give(device, 0); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return on_device(device, [&] { return give_text(name, size, core::device_name()); });
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return on_device(device, [&] { return give_text(text, size, "0000:00:00.0"); });
}

WARPMEM_EXPORT CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return on_device(device, [&] { return give(uuid, CUuuid{}); });
}

WARPMEM_EXPORT CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }

CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice device) {
  return on_device(device, [&] { return give(bytes, core::total_memory()); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice device) {
  return on_device(device, [&] { return core::get_attribute(value, twin<cudaDeviceAttr>(name)); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const CUresult status = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return status != CUDA_SUCCESS ? status
                                : cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return on_device(device | peer, [&] { return give(can, 0); });
}
