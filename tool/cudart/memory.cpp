// Memory of every kind, and textures over it.
#include "core/memory.hpp"
#include "core/pools.hpp"
#include "core/textures.hpp"
#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

cudaError_t cudaMalloc(void** pointer, std::size_t size) { return api(core::allocate_device, pointer, size); }

cudaError_t cudaMallocManaged(void** pointer, std::size_t size, unsigned flags) {
  return api(core::allocate_managed, pointer, size, flags);
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return api(core::allocate_pinned, pointer, size, flags);
}

cudaError_t cudaMallocHost(void** pointer, std::size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return api(core::allocate_pitched, pointer, pitch, width, height);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* made, cudaExtent size) {
  return api([&] {
    std::size_t rows = 0;
    if (made == nullptr || __builtin_mul_overflow(size.height, size.depth, &rows)) return cudaErrorInvalidValue;
    *made = {nullptr, 0, size.width, size.height};
    return cudaMallocPitch(&made->ptr, &made->pitch, size.width, rows);
  });
}

cudaError_t cudaFree(void* pointer) { return api(core::free_device, pointer); }

cudaError_t cudaFreeHost(void* pointer) { return api(core::free_pinned, pointer); }

cudaError_t cudaMallocAsync(void** pointer, std::size_t size, cudaStream_t in) {
  return api([&] { return core::allocate_in_stream(pointer, size, core::default_pool(), in); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t in) { return api(core::free_in_stream, pointer, in); }

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t size, cudaMemPool_t pool, cudaStream_t in) {
  return api(core::allocate_in_stream, pointer, size, pool, in);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&] { return device == 0 ? give(pool, core::default_pool()) : cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api(core::create_pool, pool, properties);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return api(core::destroy_pool, pool); }

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t) { return api(core::trim_pool, pool); }

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  return api(core::set_pool_attribute, pool, name, value);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  return api(core::get_pool_attribute, pool, name, value);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t in, void* pointer, std::size_t size, unsigned flags) {
  return api(core::attach_memory, in, pointer, size, flags);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t size, unsigned flags) {
  return api(core::register_host_memory, pointer, size, flags);
}

cudaError_t cudaHostUnregister(void* pointer) { return api(core::unregister_host_memory, pointer); }

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api(core::get_device_pointer, on_device, on_host, flags);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) { return api(core::get_memory_info, free, total); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api(core::get_pointer_attributes, attributes, pointer);
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&] {
    const executor::allocation* found = find_variable(symbol);
    return found != nullptr ? give(pointer, reinterpret_cast<void*>(found->address)) : cudaErrorInvalidSymbol;
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  return api([&] {
    const executor::allocation* found = find_variable(symbol);
    return found != nullptr ? give(size, found->size) : cudaErrorInvalidSymbol;
  });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* made, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc*) {
  return api(core::create_texture, made, resource, sampling);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) { return api(core::destroy_texture, handle); }

WARPMEM_PER_THREAD(cudaMallocAsync, 3)
WARPMEM_PER_THREAD(cudaMallocFromPoolAsync, 4)
WARPMEM_PER_THREAD(cudaFreeAsync, 2)
WARPMEM_PER_THREAD(cudaStreamAttachMemAsync, 4)
