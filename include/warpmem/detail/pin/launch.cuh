// The kernel and the launch of `pin` and `unpin`.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/thread/residency.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Property>
__global__ void priority_kernel(const void* data, size_t bytes) {
  apply_to_lines<Property>(data, bytes, size_t{blockIdx.x} * blockDim.x + threadIdx.x, size_t{gridDim.x} * blockDim.x);
}

template <class Property>
struct priority_function : needs_no_scratch {
  template <class Span>
  [[nodiscard]] cudaError_t operator()(Span array, cudaStream_t stream = nullptr) const {
    if constexpr (check_span<Span>()) {
      constexpr unsigned threads = 256;
      constexpr size_t max_blocks = 4096;
      const layout range = describe(unmarked(array));
      if (!range.valid) return cudaErrorInvalidValue;
      if (range.size() == 0) return cudaSuccess;
      const size_t blocks = min(ceil_div(range.row_bytes(), threads * l2_line), max_blocks);
      return launch(priority_kernel<Property>, {blocks, threads}, stream, range.data, range.row_bytes());
    } else {
      return cudaErrorInvalidValue;
    }
  }

  template <class Span>
  [[nodiscard]] cudaError_t operator()(Span array, options how) const {
    return (*this)(array, how.stream);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
