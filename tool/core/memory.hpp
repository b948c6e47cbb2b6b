// Memory of every kind.
#pragma once

#include "core/device.hpp"

namespace warpmem::core {

cudaError_t allocate_device(void** pointer, std::size_t size);
cudaError_t allocate_managed(void** pointer, std::size_t size, unsigned flags);
cudaError_t allocate_pinned(void** pointer, std::size_t size, unsigned flags);
cudaError_t allocate_pitched(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height);
cudaError_t free_device(void* pointer);
cudaError_t free_pinned(void* pointer);
cudaError_t register_host_memory(void* pointer, std::size_t size, unsigned flags);
cudaError_t unregister_host_memory(void* pointer);
cudaError_t get_device_pointer(void** on_device, void* on_host, unsigned flags);
cudaError_t get_memory_info(std::size_t* free, std::size_t* total);
cudaError_t get_pointer_attributes(cudaPointerAttributes* attributes, const void* pointer);

// Managed memory never moves here, so these are only checked.
cudaError_t advise(const void* pointer, std::size_t size);
cudaError_t prefetch(const void* pointer, std::size_t size, cudaMemLocation to, unsigned flags, cudaStream_t in);
cudaError_t attach_memory(cudaStream_t in, const void* pointer, std::size_t size, unsigned flags);

// These neither wait for the device nor mind a capture.
cudaError_t allocate(void** pointer, std::size_t size, executor::memory_kind kind);
cudaError_t release(void* pointer, executor::memory_kind kind);
// Whether the program allocated memory of that kind that starts there.
bool is_freeable(const void* pointer, executor::memory_kind kind);

}  // namespace warpmem::core
