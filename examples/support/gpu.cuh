// What the examples and benchmarks share on the GPU's side: errors, arrays and timing.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <warpmem/thread/span.cuh>

namespace support {

inline void check(cudaError_t status) {
  if (status == cudaErrorInsufficientDriver || status == cudaErrorNoDevice) {
    throw std::runtime_error(std::string("no usable GPU (") + cudaGetErrorName(status) +
                             "); `warpmem run PROGRAM` runs this without one");
  }
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

// Under `warpmem run`, where results are a GPU's and times are not.
inline bool emulated() { return std::getenv("WARPMEM_EMULATED") != nullptr; }

inline cudaDeviceProp device_properties() {
  int device = 0;
  cudaDeviceProp properties{};
  check(cudaGetDevice(&device));
  check(cudaGetDeviceProperties(&properties, device));
  return properties;
}

template <class T>
class device_array {
 public:
  explicit device_array(size_t size) : size_(size) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, std::max<size_t>(size, 1) * sizeof(T)));
    data_.reset(static_cast<T*>(memory));
  }

  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    if (size_ != 0) check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  T* data() const { return data_.get(); }
  size_t size() const { return size_; }
  warpmem::span<T> span() const { return {data(), size_}; }

  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    if (size_ != 0) check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  struct release {
    void operator()(T* pointer) const { cudaFree(pointer); }
  };
  std::unique_ptr<T, release> data_;
  size_t size_;
};

inline unsigned blocks_for(size_t threads, unsigned block = 256) {
  return static_cast<unsigned>(std::max<size_t>((threads + block - 1) / block, 1));
}

// The median time of `work` in seconds, by events on `stream`. `prepare` runs before each turn, untimed.
inline double median_seconds(const std::function<void()>& work, int turns = 9, cudaStream_t stream = nullptr,
                             const std::function<void()>& prepare = {}) {
  cudaEvent_t start = nullptr, stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(turns);
  for (float& milliseconds : times) {
    if (prepare) prepare();
    check(cudaEventRecord(start, stream));
    work();
    check(cudaEventRecord(stop, stream));
    check(cudaEventSynchronize(stop));
    check(cudaGetLastError());
    check(cudaEventElapsedTime(&milliseconds, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1e-3;
}

}  // namespace support
