// Copies and fills.
#include "core/copies.hpp"
#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

cudaError_t then_wait(cudaError_t status) {
  api([] { return core::flush_printed(), cudaSuccess; });
  return status;
}

cudaError_t locate_symbol(const void* symbol, std::size_t offset, std::size_t size, void*& pointer) {
  const executor::allocation* found = find_variable(symbol);
  if (found == nullptr) return cudaErrorInvalidSymbol;
  pointer = reinterpret_cast<void*>(found->address + offset);
  return found->contains(found->address + offset, size) ? cudaSuccess : cudaErrorInvalidValue;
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

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) { return then_wait(cudaMemcpy3DAsync(copy, nullptr)); }
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return then_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr));
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyAsync(to, from, size, kind, nullptr));
}
cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return then_wait(cudaMemcpyPeerAsync(to, to_device, from, from_device, size, nullptr));
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, nullptr));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return then_wait(cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, nullptr));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t in) {
  return api(core::submit_fill, cudaMemsetParams{to, pitch, static_cast<unsigned>(value), 1, width, height}, in);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t in) {
  return cudaMemset2DAsync(to, size, value, size, 1, in);
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t in) {
  cudaError_t status = cudaSuccess;
  for (size_t z = 0; z < size.depth && status == cudaSuccess; ++z) {
    status = cudaMemset2DAsync(static_cast<char*>(to.ptr) + z * to.pitch * to.ysize, to.pitch, value, size.width,
                               size.height, in);
  }
  return status;
}
cudaError_t cudaMemset(void* to, int value, size_t size) { return cudaMemsetAsync(to, value, size, nullptr); }
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent size) {
  return cudaMemset3DAsync(to, value, size, nullptr);
}
