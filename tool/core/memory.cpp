#include "core/memory.hpp"

#include <algorithm>

#include "core/capture.hpp"
#include "core/checks.hpp"
#include "core/pools.hpp"
#include "core/properties.hpp"

namespace warpmem::core {
namespace {

using executor::allocation;
using executor::memory_kind;

constexpr std::size_t pitch_alignment = 512;

executor::global_memory& memory() { return state().device.memory(); }
const allocation* find(const void* pointer) { return memory().find(reinterpret_cast<std::uint64_t>(pointer)); }

std::size_t free_memory() {
  const std::size_t used = memory().bytes_in_use(memory_kind::device);
  return total_memory() - std::min(used, total_memory());
}

cudaError_t allocate_now(void** pointer, std::size_t size, memory_kind kind) {
  const cudaError_t status = check_unsafe_call();
  return status != cudaSuccess ? status : allocate(pointer, size, kind);
}

// Waits for work that may still use the memory.
cudaError_t release_now(void* pointer, memory_kind kind) {
  const cudaError_t status = check_unsafe_call();
  if (status != cudaSuccess || pointer == nullptr) return status;
  if (is_from_pool(pointer)) check_unwaited_free(pointer);
  wait_for_all();
  return release(pointer, kind);
}

bool is_managed(const void* pointer, std::size_t size) {
  const allocation* found = find(pointer);
  return found != nullptr && found->kind == memory_kind::managed &&
         found->contains(reinterpret_cast<std::uint64_t>(pointer), size);
}

}  // namespace

cudaError_t allocate(void** pointer, std::size_t size, memory_kind kind) {
  if (pointer == nullptr || size == 0) return give(pointer, nullptr);
  const allocation* made =
      kind != memory_kind::device || size <= free_memory() ? memory().allocate(size, kind) : nullptr;
  *pointer = made != nullptr ? reinterpret_cast<void*>(made->address) : nullptr;
  return made != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

bool is_freeable(const void* pointer, memory_kind kind) {
  const allocation* found = find(pointer);
  return found != nullptr && found->address == reinterpret_cast<std::uint64_t>(pointer) && found->name.empty() &&
         found->kind == kind;
}

cudaError_t release(void* pointer, memory_kind kind) {
  if (!is_freeable(pointer, kind)) return cudaErrorInvalidValue;
  return_to_pool(pointer);
  memory().release(reinterpret_cast<std::uint64_t>(pointer));
  return cudaSuccess;
}

cudaError_t allocate_device(void** pointer, std::size_t size) {
  return allocate_now(pointer, size, memory_kind::device);
}

cudaError_t allocate_managed(void** pointer, std::size_t size, unsigned flags) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return cudaErrorInvalidValue;
  return allocate_now(pointer, size, memory_kind::managed);
}

cudaError_t allocate_pinned(void** pointer, std::size_t size, unsigned flags) {
  constexpr unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  return (flags & ~known) == 0 ? allocate_now(pointer, size, memory_kind::pinned) : cudaErrorInvalidValue;
}

cudaError_t allocate_pitched(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  if (height == 0) width = 0;
  if (give(pitch, (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment) != cudaSuccess) {
    return cudaErrorInvalidValue;
  }
  std::size_t size = 0;
  return *pitch < width || __builtin_mul_overflow(*pitch, height, &size) ? cudaErrorMemoryAllocation
                                                                         : allocate_device(pointer, size);
}

cudaError_t free_device(void* pointer) {
  const bool is_other_kind = is_from_pool(pointer) || is_freeable(pointer, memory_kind::managed);
  return release_now(pointer, is_other_kind ? find(pointer)->kind : memory_kind::device);
}

cudaError_t free_pinned(void* pointer) { return release_now(pointer, memory_kind::pinned); }

cudaError_t register_host_memory(void* pointer, std::size_t size, unsigned flags) {
  constexpr unsigned known =
      cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
  if (const cudaError_t status = check_unsafe_call(); status != cudaSuccess) return status;
  const allocation* found = find(pointer);
  const bool is_the_runtimes = executor::is_device_address(reinterpret_cast<std::uint64_t>(pointer)) ||
                               (found != nullptr && found->kind != memory_kind::registered);
  if (pointer == nullptr || size == 0 || (flags & ~known) != 0 || is_the_runtimes) return cudaErrorInvalidValue;
  return memory().adopt(pointer, size) != nullptr ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered;
}

cudaError_t unregister_host_memory(void* pointer) {
  return find(pointer) != nullptr ? release_now(pointer, memory_kind::registered) : cudaErrorHostMemoryNotRegistered;
}

cudaError_t get_device_pointer(void** on_device, void* on_host, unsigned flags) {
  const allocation* found = find(on_host);
  const bool is_mapped = found != nullptr && found->is_host_visible() && found->kind != memory_kind::managed;
  return is_mapped && flags == 0 ? give(on_device, on_host) : cudaErrorInvalidValue;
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

cudaError_t advise(const void* pointer, std::size_t size) {
  return size != 0 && is_managed(pointer, size) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t prefetch(const void* pointer, std::size_t size, cudaMemLocation to, unsigned flags, cudaStream_t in) {
  if (size == 0 || flags != 0 || !is_managed(pointer, size)) return cudaErrorInvalidValue;
  if (to.type == cudaMemLocationTypeDevice && to.id != 0) return cudaErrorInvalidDevice;
  return submit_uncapturable(in, {});
}

cudaError_t attach_memory(cudaStream_t in, const void* pointer, std::size_t size, unsigned flags) {
  const bool is_known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle;
  if (!is_known || !is_managed(pointer, size) || (size != 0 && size != find(pointer)->size) ||
      (flags == cudaMemAttachSingle && in == nullptr)) {
    return cudaErrorInvalidValue;
  }
  const cudaError_t status = with_stream(in, check_uncaptured);
  return status != cudaSuccess ? status : check_unsafe_call();
}

}  // namespace warpmem::core
