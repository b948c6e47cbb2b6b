// Copies and fills. Each is a box of one to three dimensions.
#include <cstring>

#include "runtime/api.hpp"
#include "runtime/registry.hpp"

namespace warpmem::runtime {
namespace {

// One side of a copy.
struct box {
  std::uint64_t address = 0;
  std::size_t pitch = 0, slice = 0;
  std::size_t span = 0;  // from its first byte to its last
  bool must_be_on_device = false;

  // Null if the box is not wholly inside an allocation, when it must be or starts in one.
  [[nodiscard]] std::byte* bytes() const {
    if (const executor::allocation* found = state().device.memory().find(address)) {
      const bool fits = found->contains(address, span) || found->kind == executor::memory_kind::registered;
      return fits ? found->host + (address - found->address) : nullptr;
    }
    return must_be_on_device || executor::is_device_address(address) ? nullptr : reinterpret_cast<std::byte*>(address);
  }

  // A graph may run after its memory has gone.
  [[nodiscard]] std::byte* live_bytes() const {
    if (std::byte* found = bytes()) return found;
    throw executor::fault("use after free: a graph copies or fills memory that has been freed");
  }
};

box make_box(const cudaPitchedPtr& base, const cudaPos& at, const cudaExtent& size, bool must_be_on_device) {
  const std::size_t slice = base.pitch * base.ysize;
  __extension__ using wide = unsigned __int128;
  const wide span = wide{size.depth - 1} * slice + wide{size.height - 1} * base.pitch + size.width;
  return {reinterpret_cast<std::uint64_t>(base.ptr) + at.z * slice + at.y * base.pitch + at.x, base.pitch, slice,
          span > SIZE_MAX ? SIZE_MAX : static_cast<std::size_t>(span), must_be_on_device};
}

template <class Parameters>
cudaError_t run(cudaError_t (*prepare)(const Parameters&, work&), const Parameters& parameters, cudaGraphNodeType type,
                cudaStream_t in) {
  return api([&] {
    work task;
    const cudaError_t status = prepare(parameters, task);
    return status != cudaSuccess ? status : submit(in, type, std::move(task));
  });
}

cudaError_t then_wait(cudaError_t status) {
  api([] { return flush_printed(), cudaSuccess; });
  return status;
}

cudaError_t locate_symbol(const void* symbol, std::size_t offset, std::size_t size, void*& pointer) {
  const executor::allocation* found = find_variable(symbol);
  if (found == nullptr) return cudaErrorInvalidSymbol;
  pointer = reinterpret_cast<void*>(found->address + offset);
  return found->contains(found->address + offset, size) ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

cudaMemcpy3DParms flat_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<void*>(from), from_pitch, width, height};
  copy.dstPtr = {to, to_pitch, width, height};
  copy.extent = {width, height, 1};
  copy.kind = kind;
  return copy;
}

cudaError_t prepare_copy(const cudaMemcpy3DParms& copy, work& task) {
  const cudaExtent size = copy.extent;
  if (copy.kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (size.width == 0 || size.height == 0 || size.depth == 0) return give(&task, [] {});
  if (size.height > 1 && size.width > std::min(copy.srcPtr.pitch, copy.dstPtr.pitch)) return cudaErrorInvalidPitchValue;
  const bool on_device = copy.kind == cudaMemcpyDeviceToDevice;
  const box from = make_box(copy.srcPtr, copy.srcPos, size, on_device || copy.kind == cudaMemcpyDeviceToHost);
  const box to = make_box(copy.dstPtr, copy.dstPos, size, on_device || copy.kind == cudaMemcpyHostToDevice);
  if (from.bytes() == nullptr || to.bytes() == nullptr) return cudaErrorInvalidValue;
  return give(&task, [=] {
    const std::byte* source = from.live_bytes();
    std::byte* target = to.live_bytes();
    for (std::size_t z = 0; z < size.depth; ++z) {
      for (std::size_t y = 0; y < size.height; ++y) {
        std::memmove(target + z * to.slice + y * to.pitch, source + z * from.slice + y * from.pitch, size.width);
      }
    }
  });
}

cudaError_t prepare_fill(const cudaMemsetParams& fill, work& task) {
  if (fill.width == 0 || fill.height == 0) return give(&task, [] {});
  const std::size_t element = fill.elementSize, width = fill.width * element;
  const box to = make_box({fill.dst, fill.pitch, width, fill.height}, {}, {width, fill.height, 1}, true);
  if ((element != 1 && element != 2 && element != 4) || (fill.height > 1 && width > fill.pitch) ||
      to.bytes() == nullptr) {
    return cudaErrorInvalidValue;
  }
  return give(&task, [=] {
    std::byte* row = to.live_bytes();
    for (std::size_t y = 0; y < fill.height; ++y, row += fill.pitch) {
      if (element == 1) std::memset(row, static_cast<int>(fill.value), width);
      for (std::size_t x = 0; element > 1 && x < width; x += element) std::memcpy(row + x, &fill.value, element);
    }
  });
}

}  // namespace warpmem::runtime

using namespace warpmem::runtime;
using std::size_t;

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t in) {
  if (copy == nullptr) return last_error() = cudaErrorInvalidValue;
  return run(prepare_copy, *copy, cudaGraphNodeTypeMemcpy, in);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t in) {
  return run(prepare_copy, flat_copy(to, to_pitch, from, from_pitch, width, height, kind), cudaGraphNodeTypeMemcpy, in);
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
  return run(prepare_fill, {to, pitch, static_cast<unsigned>(value), 1, width, height}, cudaGraphNodeTypeMemset, in);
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
