// pin and unpin: the eviction priority of a whole array, in stream order.
#pragma once

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/host/layout.cuh>
#include <warpmem/thread/residency.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Property>
__global__ void priority_kernel(const void* data, size_t bytes) {
  apply_to_lines<Property>(data, bytes, size_t{blockIdx.x} * blockDim.x + threadIdx.x, size_t{gridDim.x} * blockDim.x);
}

template <class Property>
struct priority_function {
  template <class Span>
  [[nodiscard]] cudaError_t operator()(Span array, cudaStream_t stream = nullptr) const {
    const layout range = describe(unmarked(array));
    if (!range.valid) return cudaErrorInvalidValue;
    if (range.size() == 0) return cudaSuccess;
    return launch(priority_kernel<Property>, {min<size_t>(ceil_div(range.row_bytes(), 256 * l2_line), 4096), 256},
                  stream, range.data, range.row_bytes());
  }
};

}  // namespace detail

// pin(span) brings a span into L2, marked to be evicted last. It costs a launch and a read of the span, which `l2_pin`
// does not.
inline constexpr detail::priority_function<cuda::access_property::persisting> pin{};

// unpin(span) returns its lines to normal priority.
inline constexpr detail::priority_function<cuda::access_property::normal> unpin{};

WARPMEM_NAMESPACE_END
