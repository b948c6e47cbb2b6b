// What is known of an address.
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

using executor::allocation;

const allocation* allocation_at(CUdeviceptr address) { return core::state().device.memory().find(address); }

template <class T>
cudaError_t put(void* value, T answer) {
  return give(static_cast<T*>(value), answer);
}

// An address that is not the device's gets empty values.
cudaError_t describe_address(void* value, CUpointer_attribute name, CUdeviceptr address) {
  const allocation* found = allocation_at(address);
  const bool is_known = found != nullptr;
  const bool is_managed = is_known && found->kind == executor::memory_kind::managed;
  const bool is_on_host = is_known && found->is_host_visible() && !is_managed;
  switch (name) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      if (!is_known) return put<CUcontext>(value, nullptr);
      return put(value, core::current_context() != nullptr ? core::current_context() : core::primary_context());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put<unsigned>(value, !is_known ? 0 : is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put<CUdeviceptr>(value, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put<CUdeviceptr>(value, !is_known || found->is_host_visible() ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put<unsigned>(value, is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put<int>(value, is_known ? 0 : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:  // addresses are not reused
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put<CUdeviceptr>(value, is_known ? found->address : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put<std::size_t>(value, is_known ? found->size : 0);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put<unsigned>(value, is_known);
    default:
      stop_unsupported_call("cuPointerGetAttribute for attribute " + std::to_string(name));
  }
}

}  // namespace

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute name, CUdeviceptr address) {
  return without_context([&] {
    const allocation* found = allocation_at(address);
    const bool has_none = found == nullptr || (name == CU_POINTER_ATTRIBUTE_HOST_POINTER && !found->is_host_visible());
    return has_none ? cudaErrorInvalidValue : describe_address(value, name, address);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** values, CUdeviceptr address) {
  return without_context([&] {
    cudaError_t status = names != nullptr && values != nullptr ? cudaSuccess : cudaErrorInvalidValue;
    for (unsigned i = 0; i < count && status == cudaSuccess; ++i)
      status = describe_address(values[i], names[i], address);
    return status;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* size, CUdeviceptr address) {
  return in_context([&] {
    const allocation* found = allocation_at(address);
    if (found == nullptr) return cudaErrorSymbolNotFound;
    give(start, found->address);
    give(size, found->size);
    return cudaSuccess;
  });
}
