// Copies and fills.
#include "core/copies.hpp"
#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

// A blocking call is its asynchronous twin on a default stream.
template <class... Parameters>
cudaError_t blocking(cudaStream_t in, cudaError_t (*call)(Parameters...), auto... arguments) {
  return api(core::copy_and_wait, in, [&] { return call(arguments..., in); });
}

template <class... Parameters>
cudaError_t fill_by_default(cudaStream_t in, cudaError_t (*call)(Parameters...), auto... arguments) {
  return api(core::fill_by_default, in, [&] { return call(arguments..., in); });
}

cudaError_t locate_symbol(const void* symbol, std::size_t offset, std::size_t size, void*& pointer) {
  const executor::allocation* found = find_variable(symbol);
  if (found == nullptr) return cudaErrorInvalidSymbol;
  pointer = reinterpret_cast<void*>(found->address + offset);
  return size == 0 || found->contains(found->address + offset, size) ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t in) {
  if (copy == nullptr) return last_error() = cudaErrorInvalidValue;
  return api(core::submit_copy, *copy, in);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t in) {
  return api(core::submit_copy, core::flat_copy(to, to_pitch, from, from_pitch, width, height, kind), in);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t in) {
  return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, in);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t in) {
  if (to_device != 0 || from_device != 0) return last_error() = cudaErrorInvalidDevice;
  return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, in);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t in) {
  return api([&] {
    if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost) return cudaErrorInvalidMemcpyDirection;
    void* to = nullptr;
    const cudaError_t status = locate_symbol(symbol, offset, size, to);
    return status != cudaSuccess ? status : cudaMemcpyAsync(to, from, size, kind, in);
  });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t in) {
  return api([&] {
    if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost) return cudaErrorInvalidMemcpyDirection;
    void* from = nullptr;
    const cudaError_t status = locate_symbol(symbol, offset, size, from);
    return status != cudaSuccess ? status : cudaMemcpyAsync(to, from, size, kind, in);
  });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t in) {
  return api(core::submit_fill, to, value, size, in);
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t in) {
  return cudaMemset3DAsync({to, pitch, width, height}, value, {width, height, 1}, in);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t in) {
  return cudaMemset2DAsync(to, size, value, size, 1, in);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return blocking(cudaStreamLegacy, cudaMemcpyPeerAsync, to, to_device, from, from_device, size);
}

// Defines NAME, on the legacy stream, and NAME_ptds, on the thread's. Each has `count` parameters.
#define WARPMEM_ON_DEFAULT_STREAMS(run, call, count)                                \
  cudaError_t call(WARPMEM_PARAMETERS_##count(call##Async)) {                       \
    return run(cudaStreamLegacy, call##Async, WARPMEM_ARGUMENTS_##count);           \
  }                                                                                 \
  WARPMEM_EXPORT cudaError_t call##_ptds(WARPMEM_PARAMETERS_##count(call##Async)) { \
    return run(cudaStreamPerThread, call##Async, WARPMEM_ARGUMENTS_##count);        \
  }

WARPMEM_ON_DEFAULT_STREAMS(blocking, cudaMemcpy, 4)
WARPMEM_ON_DEFAULT_STREAMS(blocking, cudaMemcpy2D, 7)
WARPMEM_ON_DEFAULT_STREAMS(blocking, cudaMemcpy3D, 1)
WARPMEM_ON_DEFAULT_STREAMS(blocking, cudaMemcpyToSymbol, 5)
WARPMEM_ON_DEFAULT_STREAMS(blocking, cudaMemcpyFromSymbol, 5)
WARPMEM_ON_DEFAULT_STREAMS(fill_by_default, cudaMemset, 3)
WARPMEM_ON_DEFAULT_STREAMS(fill_by_default, cudaMemset2D, 5)
WARPMEM_ON_DEFAULT_STREAMS(fill_by_default, cudaMemset3D, 3)

WARPMEM_PER_THREAD(cudaMemcpyAsync, 5)
WARPMEM_PER_THREAD(cudaMemcpy2DAsync, 8)
WARPMEM_PER_THREAD(cudaMemcpy3DAsync, 2)
WARPMEM_PER_THREAD(cudaMemcpyToSymbolAsync, 6)
WARPMEM_PER_THREAD(cudaMemcpyFromSymbolAsync, 6)
WARPMEM_PER_THREAD(cudaMemsetAsync, 4)
WARPMEM_PER_THREAD(cudaMemset2DAsync, 6)
WARPMEM_PER_THREAD(cudaMemset3DAsync, 4)
