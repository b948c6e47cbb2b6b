// Memory that is allocated and freed in a stream's order. A pool counts its bytes, and holds none back.
#pragma once

#include "core/device.hpp"

namespace warpmem::core {

cudaMemPool_t default_pool(executor::memory_kind kind = executor::memory_kind::device);
cudaError_t get_default_pool(cudaMemPool_t* found, cudaMemAllocationType type, cudaMemLocation where);
cudaError_t create_pool(cudaMemPool_t* made, const cudaMemPoolProps* properties);
cudaError_t destroy_pool(cudaMemPool_t handle);
cudaError_t trim_pool(cudaMemPool_t handle);
cudaError_t set_pool_attribute(cudaMemPool_t handle, cudaMemPoolAttr name, const void* value);
cudaError_t get_pool_attribute(cudaMemPool_t handle, cudaMemPoolAttr name, void* value);

cudaError_t allocate_in_stream(void** pointer, std::size_t size, cudaMemPool_t from, cudaStream_t in);
cudaError_t free_in_stream(void* pointer, cudaStream_t in);

// Tells an allocation's pool, if it has one, that it has been freed.
void return_to_pool(const void* pointer);
// The same for all, at a reset of the device.
void empty_pools();
bool is_from_pool(const void* pointer);

}  // namespace warpmem::core
