// What a plan may know about the device and the kernel that it plans for.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Shared memory that a kernel can declare without asking for more.
inline constexpr size_t static_shared_limit = 48 * 1024;
inline constexpr size_t max_grid_blocks = 0x7fffffff;

// Whether a block can have this much dynamic shared memory on every GPU, whatever its static.
WARPMEM_HOST_DEVICE constexpr bool always_fits(size_t shared_bytes) {
  constexpr size_t smallest_gpu = 64 * 1024;
  return shared_bytes + static_shared_limit <= smallest_gpu;
}

// The defaults are an H100's, for a kernel of 64 registers.
struct device_limits {
  size_t multiprocessors = 132;
  size_t multiprocessor_threads = 1024;       // that the kernel's registers allow
  size_t multiprocessor_shared = 228 * 1024;  // bytes
  size_t block_threads = 1024;
  size_t block_shared = 227 * 1024;  // dynamic shared memory, beside the kernel's static
  size_t block_overhead = 1024;      // the shared memory that a block takes beyond its dynamic
};

struct launch_shape {
  size_t blocks = 0;
  unsigned threads = 0;
  size_t shared_bytes = 0;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
