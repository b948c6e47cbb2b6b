// Memory of every kind, pools, and tensor maps over it.
#include "core/memory.hpp"
#include "core/pools.hpp"
#include "core/tensor_maps.hpp"
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

CUresult cuMemAlloc_v2(CUdeviceptr* made, std::size_t size) {
  return in_context([&] { return size != 0 ? core::allocate_device(as_pointer(made), size) : cudaErrorInvalidValue; });
}

CUresult cuMemAllocManaged(CUdeviceptr* made, std::size_t size, unsigned flags) {
  return in_context(
      [&] { return size != 0 ? core::allocate_managed(as_pointer(made), size, flags) : cudaErrorInvalidValue; });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* made, std::size_t* pitch, std::size_t width, std::size_t height,
                            unsigned element) {
  const bool is_valid = width != 0 && height != 0 && (element == 4 || element == 8 || element == 16);
  return in_context([&] {
    return is_valid ? core::allocate_pitched(as_pointer(made), pitch, width, height) : cudaErrorInvalidValue;
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) { return without_context(core::free_device, as_pointer(address)); }

CUresult cuMemHostAlloc(void** made, std::size_t size, unsigned flags) {
  return in_context(core::allocate_pinned, made, size, flags);
}

CUresult cuMemAllocHost_v2(void** made, std::size_t size) { return cuMemHostAlloc(made, size, 0); }

CUresult cuMemFreeHost(void* pointer) { return without_context(core::free_pinned, pointer); }

CUresult cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags) {
  return in_context(core::register_host_memory, pointer, size, flags);
}

CUresult cuMemHostUnregister(void* pointer) { return without_context(core::unregister_host_memory, pointer); }

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* found, void* on_host, unsigned flags) {
  return in_context(core::get_device_pointer, as_pointer(found), on_host, flags);
}

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return in_context(core::get_memory_info, free, total);
}

WARPMEM_EXPORT CUresult cuMemAdvise(CUdeviceptr address, std::size_t size, CUmem_advise, CUdevice) {
  return in_context(core::advise, as_pointer(address), size);
}

CUresult cuMemAdvise_v2(CUdeviceptr address, std::size_t size, CUmem_advise, CUmemLocation) {
  return in_context(core::advise, as_pointer(address), size);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, std::size_t size, CUmemLocation to, unsigned flags,
                               CUstream stream) {
  return in_stream(stream, [&](CUstream in) {
    return core::prefetch(as_pointer(address), size, twin<cudaMemLocation>(to), flags, in);
  });
}

WARPMEM_EXPORT CUresult cuMemPrefetchAsync(CUdeviceptr address, std::size_t size, CUdevice to, CUstream stream) {
  const CUmemLocation where{to == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, to};
  return cuMemPrefetchAsync_v2(address, size, where, 0, stream);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, std::size_t size, unsigned flags) {
  return of_stream(core::attach_memory, stream, as_pointer(address), size, flags);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* made, std::size_t size, CUmemoryPool pool, CUstream stream) {
  return in_stream(stream, [&](CUstream in) { return core::allocate_in_stream(as_pointer(made), size, pool, in); });
}

CUresult cuMemAllocAsync(CUdeviceptr* made, std::size_t size, CUstream stream) {
  return in_stream(
      stream, [&](CUstream in) { return core::allocate_in_stream(as_pointer(made), size, core::default_pool(), in); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return in_stream(stream, [&](CUstream in) { return core::free_in_stream(as_pointer(address), in); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return on_device(device, [&] { return give(pool, core::default_pool()); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) { return cuDeviceGetDefaultMemPool(pool, device); }

WARPMEM_EXPORT CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* where, CUmemAllocationType type) {
  if (where == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return without_context(core::get_default_pool, pool, twin<cudaMemAllocationType>(type),
                         twin<cudaMemLocation>(*where));
}

WARPMEM_EXPORT CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* where, CUmemAllocationType type) {
  return cuMemGetDefaultMemPool(pool, where, type);
}

CUresult cuMemPoolCreate(CUmemoryPool* made, const CUmemPoolProps* properties) {
  if (properties == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto same = twin<cudaMemPoolProps>(*properties);
  return without_context(core::create_pool, made, &same);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) { return without_context(core::destroy_pool, pool); }

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t) { return without_context(core::trim_pool, pool); }

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute name, void* value) {
  return without_context(core::set_pool_attribute, pool, twin<cudaMemPoolAttr>(name), value);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute name, void* value) {
  return without_context(core::get_pool_attribute, pool, twin<cudaMemPoolAttr>(name), value);
}

// The one device reaches every pool.
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc*, std::size_t) { return cuMemPoolTrimTo(pool, 0); }

CUresult cuTensorMapEncodeTiled(CUtensorMap* made, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return in_context(core::encode_tensor_map, made, type, rank, address, sizes, strides, box, steps, interleave, swizzle,
                    promotion, fill);
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return in_context(core::replace_tensor_address, map, address);
}

WARPMEM_PER_THREAD(cuMemPrefetchAsync, ptsz, 4)
WARPMEM_PER_THREAD(cuMemPrefetchAsync_v2, ptsz, 5)
WARPMEM_PER_THREAD(cuStreamAttachMemAsync, ptsz, 4)
WARPMEM_PER_THREAD(cuMemAllocFromPoolAsync, ptsz, 4)
WARPMEM_PER_THREAD(cuMemAllocAsync, ptsz, 3)
WARPMEM_PER_THREAD(cuMemFreeAsync, ptsz, 2)
