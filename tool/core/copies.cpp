#include "core/copies.hpp"

#include <cstring>

namespace warpmem::core {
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

cudaError_t submit_copy(const cudaMemcpy3DParms& copy, cudaStream_t in) {
  work task;
  const cudaError_t status = prepare_copy(copy, task);
  return status != cudaSuccess ? status : submit(in, cudaGraphNodeTypeMemcpy, std::move(task));
}

cudaError_t submit_fill(const cudaMemsetParams& fill, cudaStream_t in) {
  work task;
  const cudaError_t status = prepare_fill(fill, task);
  return status != cudaSuccess ? status : submit(in, cudaGraphNodeTypeMemset, std::move(task));
}

}  // namespace warpmem::core
