// The host's side of a table.
#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include <warpmem/block/table.cuh>
#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/pin/scopes.cuh>

WARPMEM_NAMESPACE_BEGIN

template <class Table>
class table_owner;

// Owns a copy of a table's entries and whatever else its placement needs, so that a program changes placement by
// changing one argument. Unlike the whole-array calls, it allocates, and waits for the device that was current in
// `assign`. It disturbs no graph capture.
template <class T, size_t Rows, size_t Columns, placement Placement, size_t Budget>
class table_owner<table<T, Rows, Columns, Placement, Budget>> {
  using shape = detail::table_shape<T, Rows, Columns>;
  using handle_type = typename table<T, Rows, Columns, Placement, Budget>::handle;
  static_assert(sizeof(handle_type) <= 32000,
                "this table exceeds a kernel's parameters: stage it from a span of a __constant__ array, or "
                "placement::global would do");

 public:
  table_owner() = default;
  table_owner(table_owner&& other) noexcept { swap(other); }
  table_owner& operator=(table_owner&& other) noexcept {
    table_owner(std::move(other)).swap(*this);
    return *this;
  }
  ~table_owner() {
    if (memory_ == nullptr) return;
    const detail::last_error_scope quiet;
    const detail::relaxed_capture_scope relaxed;
    const detail::device_scope on_device(device_);
    cudaFree(memory_);  // first, since it waits for the kernels that may still be reading the table
    if constexpr (Placement == placement::texture) {
      if (handle_.texture != 0) cudaDestroyTextureObject(handle_.texture);
    }
  }

  // Copies the entries, in row order, from host or device memory. On failure the earlier table stays.
  // It copies in the default stream, and so fails while that is captured or would join a capture.
  [[nodiscard]] cudaError_t assign(span<const T> values) {
    if (values.size() != Rows * Columns) return cudaErrorInvalidValue;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    WARPMEM_TRY(cudaStreamIsCapturing(nullptr, &capture));
    if (capture != cudaStreamCaptureStatusNone) return cudaErrorStreamCaptureUnsupported;
    const detail::relaxed_capture_scope relaxed;
    table_owner next;
    WARPMEM_TRY(next.create(values));
    swap(next);
    return cudaSuccess;
  }

  // For a kernel to pass to `stage`. It is good until the next `assign`, or this owner's end.
  const handle_type& handle() const { return handle_; }

 private:
  void swap(table_owner& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(memory_, other.memory_);
    std::swap(handle_, other.handle_);
  }

  cudaError_t create(span<const T> values) {
    std::vector<char> bytes(values.size_bytes());
    WARPMEM_TRY(cudaMemcpy(bytes.data(), values.data(), bytes.size(), cudaMemcpyDefault));
    if constexpr (Placement == placement::constant) {
      std::memcpy(handle_.bytes, bytes.data(), bytes.size());
      return cudaSuccess;
    } else if constexpr (Placement == placement::texture) {
      std::vector<char> padded(shape::bytes);
      for (size_t i = 0; i < values.size(); ++i)
        std::memcpy(&padded[i * shape::entry_bytes], &bytes[i * sizeof(T)], sizeof(T));
      WARPMEM_TRY(upload(padded));
      cudaResourceDesc resource{};
      resource.resType = cudaResourceTypeLinear;
      resource.res.linear = {memory_, cudaCreateChannelDesc<detail::word_type<shape::row_word>>(), shape::bytes};
      const cudaTextureDesc sampling{};
      return cudaCreateTextureObject(&handle_.texture, &resource, &sampling, nullptr);
    } else {
      WARPMEM_TRY(upload(bytes));
      handle_.values = static_cast<const T*>(memory_);
      return cudaSuccess;
    }
  }

  cudaError_t upload(const std::vector<char>& bytes) {
    WARPMEM_TRY(cudaGetDevice(&device_));
    WARPMEM_TRY(cudaMalloc(&memory_, bytes.size()));
    WARPMEM_TRY(cudaMemcpy(memory_, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    // A small copy may still be under way when it returns, and a non-blocking stream would not wait for it.
    return cudaStreamSynchronize(nullptr);
  }

  int device_ = 0;
  void* memory_ = nullptr;
  handle_type handle_{};
};

WARPMEM_NAMESPACE_END
