// Memory of every kind, and textures over it.
#include <texture_types.h>

#include <algorithm>
#include <cstring>

#include "runtime/api.hpp"
#include "runtime/properties.hpp"
#include "runtime/registry.hpp"

using namespace warpmem::runtime;
using warpmem::executor::allocation;
using warpmem::executor::linear_texture;
using warpmem::executor::memory_kind;

namespace {

constexpr std::size_t pitch_alignment = 512;

warpmem::executor::global_memory& memory() { return state().device.memory(); }
const allocation* find(const void* pointer) { return memory().find(reinterpret_cast<std::uint64_t>(pointer)); }

std::size_t free_memory() {
  const std::size_t used = memory().bytes_in_use(memory_kind::device);
  return total_memory() - std::min(used, total_memory());
}

cudaError_t allocate(void** pointer, std::size_t size, memory_kind kind) {
  if (pointer == nullptr || size == 0) return give(pointer, nullptr);
  const allocation* made =
      kind != memory_kind::device || size <= free_memory() ? memory().allocate(size, kind) : nullptr;
  *pointer = made != nullptr ? reinterpret_cast<void*>(made->address) : nullptr;
  return made != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t allocate_now(void** pointer, std::size_t size, memory_kind kind) {
  return api([&] {
    const cudaError_t status = check_not_capturing();
    return status != cudaSuccess ? status : allocate(pointer, size, kind);
  });
}

cudaError_t release(void* pointer, std::initializer_list<memory_kind> kinds) {
  if (pointer == nullptr) return cudaSuccess;
  const allocation* found = find(pointer);
  if (found == nullptr || found->address != reinterpret_cast<std::uint64_t>(pointer) || !found->name.empty() ||
      std::ranges::find(kinds, found->kind) == kinds.end()) {
    return cudaErrorInvalidValue;
  }
  memory().release(found->address);
  return cudaSuccess;
}

cudaError_t release_now(void* pointer, std::initializer_list<memory_kind> kinds) {
  return api([&] {
    const cudaError_t status = synchronize();
    return status != cudaSuccess ? status : release(pointer, kinds);
  });
}

// There is one pool, and it holds nothing back.
struct pool_attributes : std::map<cudaMemPoolAttr, std::uint64_t> {};
cudaMemPool_t only_pool() { return reinterpret_cast<cudaMemPool_t>(&global<pool_attributes>()); }
std::size_t size_of(cudaMemPoolAttr name) { return name < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : 8; }

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t size) { return allocate_now(pointer, size, memory_kind::device); }
cudaError_t cudaMallocManaged(void** pointer, std::size_t size, unsigned) {
  return allocate_now(pointer, size, memory_kind::managed);
}
cudaError_t cudaHostAlloc(void** pointer, std::size_t size, unsigned) {
  return allocate_now(pointer, size, memory_kind::pinned);
}
cudaError_t cudaMallocHost(void** pointer, std::size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return api([&] {
    if (give(pitch, (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment) != cudaSuccess) {
      return cudaErrorInvalidValue;
    }
    std::size_t size = 0;
    return *pitch < width || __builtin_mul_overflow(*pitch, height, &size) ? cudaErrorMemoryAllocation
                                                                           : cudaMalloc(pointer, size);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* made, cudaExtent size) {
  return api([&] {
    std::size_t rows = 0;
    if (made == nullptr || __builtin_mul_overflow(size.height, size.depth, &rows)) return cudaErrorInvalidValue;
    *made = {nullptr, 0, size.width, size.height};
    return cudaMallocPitch(&made->ptr, &made->pitch, size.width, rows);
  });
}

cudaError_t cudaFree(void* pointer) { return release_now(pointer, {memory_kind::device, memory_kind::managed}); }
cudaError_t cudaFreeHost(void* pointer) { return release_now(pointer, {memory_kind::pinned}); }

// Under capture, the memory is made at once and stays, so that every launch of the graph finds it at one address.
cudaError_t cudaMallocAsync(void** pointer, std::size_t size, cudaStream_t in) {
  return api([&] {
    const cudaError_t status = submit(in, cudaGraphNodeTypeMemAlloc, [] {});
    return status != cudaSuccess ? status : allocate(pointer, size, memory_kind::device);
  });
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t in) {
  return api([&] {
    const cudaError_t status = submit(in, cudaGraphNodeTypeMemFree, [] {});
    return status != cudaSuccess || find_stream(in)->is_capturing() ? status : release(pointer, {memory_kind::device});
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t size, cudaMemPool_t, cudaStream_t in) {
  return cudaMallocAsync(pointer, size, in);
}
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  return api([&] { return give(pool, only_pool()); });
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties != nullptr && properties->location.type != cudaMemLocationTypeDevice) {
    stop_unsupported_call("cudaMemPoolCreate for memory that is not the device's");
  }
  return cudaDeviceGetDefaultMemPool(pool, 0);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr name, void* value) {
  return api([&] {
    if (value == nullptr) return cudaErrorInvalidValue;
    std::memcpy(&global<pool_attributes>()[name], value, size_of(name));
    return cudaSuccess;
  });
}
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr name, void* value) {
  if (name > cudaMemPoolAttrReleaseThreshold) stop_unsupported_call("cudaMemPoolGetAttribute for a pool's usage");
  return api([&] {
    if (value == nullptr) return cudaErrorInvalidValue;
    std::memcpy(value, &global<pool_attributes>()[name], size_of(name));
    return cudaSuccess;
  });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t size, unsigned) {
  return api([&] {
    if (pointer == nullptr || size == 0) return cudaErrorInvalidValue;
    return memory().adopt(pointer, size) != nullptr ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered;
  });
}
cudaError_t cudaHostUnregister(void* pointer) {
  return api([&] {
    return find(pointer) != nullptr ? release(pointer, {memory_kind::registered}) : cudaErrorHostMemoryNotRegistered;
  });
}
cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return api([&] {
    const allocation* found = find(on_host);
    return found != nullptr && found->is_host_visible() ? give(on_device, on_host) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return api([&] {
    give(free, free_memory());
    give(total, total_memory());
    return cudaSuccess;
  });
}

// Only the fields that CUDA 12 and 13 share are written.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] {
    if (attributes == nullptr) return cudaErrorInvalidValue;
    const allocation* found = find(pointer);
    attributes->type = found == nullptr                      ? cudaMemoryTypeUnregistered
                       : found->kind == memory_kind::managed ? cudaMemoryTypeManaged
                       : found->is_host_visible()            ? cudaMemoryTypeHost
                                                             : cudaMemoryTypeDevice;
    attributes->device = found != nullptr ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = found != nullptr ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = attributes->type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&] {
    const allocation* found = find_variable(symbol);
    return found != nullptr ? give(pointer, reinterpret_cast<void*>(found->address)) : cudaErrorInvalidSymbol;
  });
}
cudaError_t cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  return api([&] {
    const allocation* found = find_variable(symbol);
    return found != nullptr ? give(size, found->size) : cudaErrorInvalidSymbol;
  });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc*) {
  return api([&] {
    if (made == nullptr || resource == nullptr || sampling == nullptr) return cudaErrorInvalidValue;
    if (resource->resType != cudaResourceTypeLinear) {
      stop_unsupported_call("cudaCreateTextureObject for anything but linear memory");
    }
    const auto& [pointer, format, size] = resource->res.linear;
    const unsigned channels = 1 + (format.y != 0) + (format.z != 0) + (format.w != 0);
    if ((format.x != 8 && format.x != 16 && format.x != 32) || channels == 3 || format.f > cudaChannelFormatKindFloat) {
      return cudaErrorInvalidChannelDescriptor;
    }
    const auto address = reinterpret_cast<std::uint64_t>(pointer);
    if (find(pointer) == nullptr || address % pitch_alignment != 0) return cudaErrorInvalidValue;
    static cudaTextureObject_t last_handle = 0;
    state().device.textures[++last_handle] = {address,
                                              size,
                                              channels,
                                              static_cast<unsigned>(format.x / 8),
                                              static_cast<linear_texture::format>(format.f),
                                              sampling->readMode == cudaReadModeNormalizedFloat};
    return give(made, last_handle);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return api(
      [&] { return state().device.textures.erase(handle) != 0 || handle == 0 ? cudaSuccess : cudaErrorInvalidValue; });
}
