// What every header needs: function qualifiers, small arithmetic, and the device assertion.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

#include <warpmem/version.cuh>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "warpmem needs sm_75 or later: compile with -arch=sm_75 or higher"
#endif

// Under -G nothing shrinks an inlined kernel, and ptxas would take minutes over it.
#ifdef __CUDACC_DEBUG__
#define WARPMEM_DEVICE __device__ inline
#else
#define WARPMEM_DEVICE __device__ __forceinline__
#endif
#define WARPMEM_HOST_DEVICE __host__ WARPMEM_DEVICE

// The architecture being compiled for, and 0 on the host.
#ifdef __CUDA_ARCH__
#define WARPMEM_ARCH __CUDA_ARCH__
#else
#define WARPMEM_ARCH 0
#endif

// <cassert> hides its entry point under NDEBUG. This is the one that PTX documents.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
extern "C" __device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
#endif

// Stops the kernel with a device assertion, in release builds too. Without the `exit`, ptxas takes the call to
// return, and keeps every live value in the registers that a call saves, which can double their count.
#define WARPMEM_REQUIRE(condition, call, message)         \
  do {                                                    \
    if (!(condition)) {                                   \
      __assertfail(message, __FILE__, __LINE__, call, 1); \
      asm volatile("exit;");                              \
      __builtin_unreachable();                            \
    }                                                     \
  } while (false)

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T>
WARPMEM_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WARPMEM_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T, class U>
WARPMEM_HOST_DEVICE constexpr T ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
WARPMEM_HOST_DEVICE constexpr T round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

// The least power of two that is not below `value`.
WARPMEM_HOST_DEVICE constexpr size_t bit_ceil(size_t value) {
  size_t power = 1;
  while (power < value) power *= 2;
  return power;
}

// The widest access, of at most 16 bytes, that divides `bytes`.
WARPMEM_HOST_DEVICE constexpr int widest_word(size_t bytes) {
  return static_cast<int>((bytes | 16) & (0 - (bytes | 16)));
}

WARPMEM_HOST_DEVICE size_t address_of(const void* pointer) { return reinterpret_cast<size_t>(pointer); }

// How far `pointer` lies past a multiple of `alignment`, a power of two.
WARPMEM_HOST_DEVICE unsigned misalignment(const void* pointer, unsigned alignment) {
  return static_cast<unsigned>(address_of(pointer)) & (alignment - 1);
}

// Negative indices become huge, and so fail the same comparison as those that are too large.
template <class Index>
WARPMEM_DEVICE size_t to_index(Index index) {
  static_assert(cuda::std::is_integral_v<Index> && sizeof(Index) <= 8, "indices must be a span of integers");
  return static_cast<size_t>(
      static_cast<cuda::std::conditional_t<cuda::std::is_signed_v<Index>, long long, size_t>>(index));
}

// Tells the compiler that `value` may have changed. At the top of a large loop, that keeps it from holding in registers
// all that follows from the value.
WARPMEM_DEVICE void forget(unsigned& value) { asm volatile("" : "+r"(value)); }

// Threads that share one piece of work.
struct thread_group {
  unsigned rank, size;
};

WARPMEM_DEVICE thread_group this_block() {
  return {threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), blockDim.x * blockDim.y * blockDim.z};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
