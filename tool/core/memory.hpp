// Memory of every kind, and textures over it.
#pragma once

#include <texture_types.h>

#include "core/device.hpp"

namespace warpmem::core {

cudaError_t allocate_device(void** pointer, std::size_t size);
cudaError_t allocate_managed(void** pointer, std::size_t size);
cudaError_t allocate_pinned(void** pointer, std::size_t size);
cudaError_t allocate_pitched(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height);
cudaError_t free_device(void* pointer);
cudaError_t free_pinned(void* pointer);
cudaError_t allocate_in_stream(void** pointer, std::size_t size, cudaStream_t in);
cudaError_t free_in_stream(void* pointer, cudaStream_t in);
cudaError_t get_default_pool(cudaMemPool_t* pool);
cudaError_t set_pool_attribute(cudaMemPoolAttr name, void* value);
cudaError_t get_pool_attribute(cudaMemPoolAttr name, void* value);
cudaError_t register_host_memory(void* pointer, std::size_t size);
cudaError_t unregister_host_memory(void* pointer);
cudaError_t get_device_pointer(void** on_device, void* on_host);
cudaError_t get_memory_info(std::size_t* free, std::size_t* total);
cudaError_t get_pointer_attributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t create_texture(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                           const cudaTextureDesc* sampling);
cudaError_t destroy_texture(cudaTextureObject_t handle);
cudaError_t check_managed(const void* pointer, std::size_t size);

}  // namespace warpmem::core
