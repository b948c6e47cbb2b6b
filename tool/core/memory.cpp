#include "core/memory.hpp"

#include <algorithm>
#include <cstring>

#include "core/properties.hpp"
#include "core/streams.hpp"

namespace warpmem::core {
namespace {

using executor::allocation;
using executor::linear_texture;
using executor::memory_kind;

constexpr std::size_t pitch_alignment = 512;

executor::global_memory& memory() { return state().device.memory(); }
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
  const cudaError_t status = check_not_capturing();
  return status != cudaSuccess ? status : allocate(pointer, size, kind);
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
  const cudaError_t status = synchronize();
  return status != cudaSuccess ? status : release(pointer, kinds);
}

// There is one pool, and it holds nothing back.
struct pool_attributes : std::map<cudaMemPoolAttr, std::uint64_t> {};
cudaMemPool_t only_pool() { return reinterpret_cast<cudaMemPool_t>(&global<pool_attributes>()); }
std::size_t size_of(cudaMemPoolAttr name) { return name < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : 8; }

}  // namespace

cudaError_t allocate_device(void** pointer, std::size_t size) {
  return allocate_now(pointer, size, memory_kind::device);
}

cudaError_t allocate_managed(void** pointer, std::size_t size) {
  return allocate_now(pointer, size, memory_kind::managed);
}

cudaError_t allocate_pinned(void** pointer, std::size_t size) {
  return allocate_now(pointer, size, memory_kind::pinned);
}

cudaError_t allocate_pitched(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  if (give(pitch, (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment) != cudaSuccess) {
    return cudaErrorInvalidValue;
  }
  std::size_t size = 0;
  return *pitch < width || __builtin_mul_overflow(*pitch, height, &size) ? cudaErrorMemoryAllocation
                                                                         : allocate_device(pointer, size);
}

cudaError_t free_device(void* pointer) { return release_now(pointer, {memory_kind::device, memory_kind::managed}); }

cudaError_t free_pinned(void* pointer) { return release_now(pointer, {memory_kind::pinned}); }

// Under capture, the memory is made at once and stays, so that every launch of the graph finds it at one address.
cudaError_t allocate_in_stream(void** pointer, std::size_t size, cudaStream_t in) {
  const cudaError_t status = submit(in, cudaGraphNodeTypeMemAlloc, [] {});
  return status != cudaSuccess ? status : allocate(pointer, size, memory_kind::device);
}

cudaError_t free_in_stream(void* pointer, cudaStream_t in) {
  const cudaError_t status = submit(in, cudaGraphNodeTypeMemFree, [] {});
  return status != cudaSuccess || find_stream(in)->is_capturing() ? status : release(pointer, {memory_kind::device});
}

cudaError_t get_default_pool(cudaMemPool_t* pool) { return give(pool, only_pool()); }

cudaError_t set_pool_attribute(cudaMemPoolAttr name, void* value) {
  if (value == nullptr) return cudaErrorInvalidValue;
  std::memcpy(&global<pool_attributes>()[name], value, size_of(name));
  return cudaSuccess;
}

cudaError_t get_pool_attribute(cudaMemPoolAttr name, void* value) {
  if (name > cudaMemPoolAttrReleaseThreshold) stop_unsupported_call("cudaMemPoolGetAttribute for a pool's usage");
  if (value == nullptr) return cudaErrorInvalidValue;
  std::memcpy(value, &global<pool_attributes>()[name], size_of(name));
  return cudaSuccess;
}

cudaError_t register_host_memory(void* pointer, std::size_t size) {
  if (pointer == nullptr || size == 0) return cudaErrorInvalidValue;
  return memory().adopt(pointer, size) != nullptr ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered;
}

cudaError_t unregister_host_memory(void* pointer) {
  return find(pointer) != nullptr ? release(pointer, {memory_kind::registered}) : cudaErrorHostMemoryNotRegistered;
}

cudaError_t get_device_pointer(void** on_device, void* on_host) {
  const allocation* found = find(on_host);
  return found != nullptr && found->is_host_visible() ? give(on_device, on_host) : cudaErrorInvalidValue;
}

cudaError_t get_memory_info(std::size_t* free, std::size_t* total) {
  give(free, free_memory());
  give(total, total_memory());
  return cudaSuccess;
}

// Only the fields that CUDA 12 and 13 share are written.
cudaError_t get_pointer_attributes(cudaPointerAttributes* attributes, const void* pointer) {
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
}

cudaError_t create_texture(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                           const cudaTextureDesc* sampling) {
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
}

cudaError_t destroy_texture(cudaTextureObject_t handle) {
  return state().device.textures.erase(handle) != 0 || handle == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

// Managed memory never moves here, so advice and prefetches are only checked.
cudaError_t check_managed(const void* pointer, std::size_t size) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  const executor::allocation* found = state().device.memory().find(address);
  const bool is_valid =
      found != nullptr && found->kind == executor::memory_kind::managed && found->contains(address, size);
  return is_valid ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace warpmem::core
