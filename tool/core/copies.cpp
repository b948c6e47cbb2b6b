#include "core/copies.hpp"

#include <cstring>

#include "core/checks.hpp"
#include "core/execution.hpp"

namespace warpmem::core {
namespace {

// A GPU does not wait in a blocking copy or fill if only device memory is involved.
thread_local bool last_transfer_had_host_memory = false;

// One side of a copy.
struct box {
  std::uint64_t address = 0;
  std::size_t pitch = 0, slice = 0;
  std::size_t span = 0;  // from its first byte to its last
  bool must_be_on_device = false;

  [[nodiscard]] bool is_pageable() const { return state().device.memory().find(address) == nullptr; }

  // Null if the box is not wholly inside an allocation, when it must be or starts in one.
  [[nodiscard]] std::byte* bytes() const {
    if (const executor::allocation* found = state().device.memory().find(address)) {
      return found->contains(address, span) ? found->host + (address - found->address) : nullptr;
    }
    return must_be_on_device || executor::is_device_address(address) ? nullptr : reinterpret_cast<std::byte*>(address);
  }

  [[nodiscard]] bool is_host_memory() const {
    const executor::allocation* found = state().device.memory().find(address);
    return found == nullptr || found->is_host_visible();
  }
  [[nodiscard]] hazards::memory_box with(const cudaExtent& size) const {
    return {address, size.width, size.height, size.depth, pitch, slice};
  }

  // A graph may run after its memory has gone, and so may work that a host function held back.
  [[nodiscard]] std::byte* live_bytes() const {
    if (std::byte* found = bytes()) return found;
    throw executor::fault("use after free: a graph or a stream copies or fills memory that has been freed");
  }
};

box make_box(const cudaPitchedPtr& base, const cudaPos& at, const cudaExtent& size, bool must_be_on_device) {
  const std::size_t slice = base.pitch * base.ysize;
  __extension__ using wide = unsigned __int128;
  const wide span = wide{size.depth - 1} * slice + wide{size.height - 1} * base.pitch + size.width;
  return {reinterpret_cast<std::uint64_t>(base.ptr) + at.z * slice + at.y * base.pitch + at.x, base.pitch, slice,
          span > SIZE_MAX ? SIZE_MAX : static_cast<std::size_t>(span), must_be_on_device};
}

bool is_empty(const cudaExtent& size) { return size.width == 0 || size.height == 0 || size.depth == 0; }
bool is_one_row(const cudaExtent& size) { return size.height == 1 && size.depth == 1; }

// Whether the rows fit in the pitch, and the slices in the height. A 0 for either means that it is not needed.
cudaError_t check_layout(const cudaPitchedPtr& base, const cudaPos& at, const cudaExtent& size) {
  if ((!is_one_row(size) && size.width > base.pitch) || (size.depth > 1 && size.height > base.ysize)) {
    return cudaErrorInvalidPitchValue;
  }
  const auto overruns = [](std::size_t start, std::size_t length, std::size_t limit) {
    return limit != 0 && (length > limit || start > limit - length);
  };
  const bool fits = !overruns(at.x, size.width, base.pitch) && !overruns(at.y, size.height, base.ysize);
  return fits ? cudaSuccess : cudaErrorInvalidValue;
}

box source_of(const cudaMemcpy3DParms& copy) {
  const bool on_device = copy.kind == cudaMemcpyDeviceToDevice || copy.kind == cudaMemcpyDeviceToHost;
  return make_box(copy.srcPtr, copy.srcPos, copy.extent, on_device);
}

box target_of(const cudaMemcpy3DParms& copy) {
  const bool on_device = copy.kind == cudaMemcpyDeviceToDevice || copy.kind == cudaMemcpyHostToDevice;
  return make_box(copy.dstPtr, copy.dstPos, copy.extent, on_device);
}

// Only kernels can reach what a kernel's malloc gave.
bool is_copyable(const box& side) {
  const executor::allocation* found = state().device.memory().find(side.address);
  return side.bytes() != nullptr && (found == nullptr || found->kind != executor::memory_kind::heap);
}

void copy_rows(const box& to, const box& from, const cudaExtent& size) {
  const std::byte* source = from.live_bytes();
  std::byte* target = to.live_bytes();
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) {
      std::memmove(target + z * to.slice + y * to.pitch, source + z * from.slice + y * from.pitch, size.width);
    }
  }
}

void run_copy(const box& to, const box& from, const cudaExtent& size) {
  if (!from.is_host_memory()) note_transfer(from.address, size.width * size.height * size.depth, false);
  if (!to.is_host_memory()) note_transfer(to.address, size.width * size.height * size.depth, true);
  hazards::checker* active = checks();
  if (active == nullptr || to.bytes() == nullptr || from.bytes() == nullptr) return copy_rows(to, from, size);
  active->transfer(to.with(size), from.with(size), [&] { copy_rows(to, from, size); });
}

void fill_rows(const box& to, const cudaMemsetParams& fill) {
  const std::size_t element = fill.elementSize, width = fill.width * element;
  std::byte* row = to.live_bytes();
  for (std::size_t y = 0; y < fill.height; ++y, row += fill.pitch) {
    if (element == 1) std::memset(row, static_cast<int>(fill.value), width);
    for (std::size_t x = 0; element > 1 && x < width; x += element) std::memcpy(row + x, &fill.value, element);
  }
}

// A copy from pageable memory has read it when the call returns, even if the stream is held back.
work staged_copy(const box& to, const box& from, const cudaExtent& size) {
  const auto stage = std::make_shared<std::vector<std::byte>>(size.width * size.height * size.depth);
  const box staged = make_box({stage->data(), size.width, size.width, size.height}, {}, size, false);
  copy_rows(staged, from, size);
  return [stage, to, staged, size] { run_copy(to, staged, size); };
}

// An update of a graph may change the length of a single row, and nothing else of a box's size.
std::vector<std::uint64_t> shape_of(const cudaExtent& size) {
  return is_one_row(size) ? std::vector<std::uint64_t>{}
                          : std::vector<std::uint64_t>{size.width, size.height, size.depth};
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

cudaError_t prepare_copy(const cudaMemcpy3DParms& copy, operation& made) {
  const cudaExtent size = copy.extent;
  if (is_empty(size)) return cudaErrorInvalidValue;
  if (static_cast<unsigned>(copy.kind) > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  for (const cudaError_t status :
       {check_layout(copy.srcPtr, copy.srcPos, size), check_layout(copy.dstPtr, copy.dstPos, size)}) {
    if (status != cudaSuccess) return status;
  }
  const box from = source_of(copy), to = target_of(copy);
  if (!is_copyable(from) || !is_copyable(to)) return cudaErrorInvalidValue;
  made = operation::of(cudaGraphNodeTypeMemcpy, [=] { run_copy(to, from, size); });
  return give(&made.shape, shape_of(size));
}

cudaError_t prepare_fill(const cudaMemsetParams& fill, operation& made) {
  const std::size_t element = fill.elementSize, width = fill.width * element;
  const cudaExtent size{width, fill.height, 1};
  if (is_empty(size) || fill.width > SIZE_MAX / sizeof(std::uint32_t) || (element != 1 && element != 2 && element != 4))
    return cudaErrorInvalidValue;
  const box to = make_box({fill.dst, fill.pitch, width, fill.height}, {}, size, true);
  if ((fill.height > 1 && width > fill.pitch) || to.address % element != 0 || to.bytes() == nullptr) {
    return cudaErrorInvalidValue;
  }
  made = operation::of(cudaGraphNodeTypeMemset, [=] {
    note_transfer(to.address, size.width * size.height, true);
    hazards::checker* active = checks();
    if (active == nullptr || to.bytes() == nullptr) return fill_rows(to, fill);
    active->transfer(to.with(size), std::nullopt, [&] { fill_rows(to, fill); });
  });
  return give(&made.shape, shape_of(size));
}

cudaError_t submit_copy(const cudaMemcpy3DParms& copy, cudaStream_t in) {
  if (is_empty(copy.extent)) return cudaSuccess;
  operation what;
  if (const cudaError_t status = prepare_copy(copy, what); status != cudaSuccess) return status;
  const stream* target = find_stream(in);
  if (target == nullptr || target->is_capturing()) return submit(in, std::move(what));

  const box from = source_of(copy), to = target_of(copy);
  last_transfer_had_host_memory = from.is_host_memory() || to.is_host_memory();
  const bool is_held_back = !is_idle();
  if (is_held_back && from.is_pageable()) what.steps = {{staged_copy(to, from, copy.extent)}};
  const cudaError_t status = submit(in, std::move(what));
  if (status != cudaSuccess || !to.is_pageable()) return status;
  if (is_held_back) return finish_stream(in);
  note_finished(in);
  return status;
}

cudaError_t copy_and_wait(cudaStream_t in, const std::function<cudaError_t()>& submit) {
  cudaError_t status = with_stream(in, check_uncaptured);
  if (status == cudaSuccess) status = submit();
  return status != cudaSuccess ? status : finish_stream(in, last_transfer_had_host_memory);
}

cudaError_t fill_by_default(cudaStream_t in, const std::function<cudaError_t()>& submit) {
  cudaError_t status = with_stream(in, check_uncaptured);
  if (status == cudaSuccess) status = submit();
  if (status == cudaSuccess && last_transfer_had_host_memory) note_finished(in);
  return status;
}

cudaError_t submit_pattern(const cudaMemsetParams& fill, cudaStream_t in) {
  if (fill.width == 0 || fill.height == 0) return cudaSuccess;
  operation what;
  if (const cudaError_t status = prepare_fill(fill, what); status != cudaSuccess) return status;
  last_transfer_had_host_memory = box{reinterpret_cast<std::uint64_t>(fill.dst)}.is_host_memory();
  return submit(in, std::move(what));
}

cudaError_t submit_fill(const cudaPitchedPtr& to, int value, const cudaExtent& size, cudaStream_t in) {
  if (is_empty(size)) return cudaSuccess;
  const box whole = make_box(to, {}, size, true);
  if ((!is_one_row(size) && check_layout(to, {}, size) != cudaSuccess) || whole.bytes() == nullptr) {
    return cudaErrorInvalidValue;
  }
  last_transfer_had_host_memory = whole.is_host_memory();
  // A graph gets a node for each slice, as on a GPU.
  cudaError_t status = cudaSuccess;
  for (std::size_t z = 0; z < size.depth && status == cudaSuccess; ++z) {
    void* slice = static_cast<std::byte*>(to.ptr) + z * whole.slice;
    operation what;
    status = prepare_fill({slice, to.pitch, static_cast<unsigned>(value), 1, size.width, size.height}, what);
    if (status == cudaSuccess) status = submit(in, std::move(what));
  }
  return status;
}

}  // namespace warpmem::core
