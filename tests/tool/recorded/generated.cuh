// What the kernels of generate_kernels.py call. Nothing here is undefined for any argument.
#pragma once
#include <type_traits>

#include "common.cuh"

// A division by zero, a constant that changes its sign, or a test that cannot fail is as good as any other.
#pragma nv_diag_suppress 39, 68, 186, 514

constexpr unsigned block_threads = 64;
constexpr unsigned input_words = 256;

// The type in which an integer's arithmetic wraps around. A float stays as it is.
template <class T>
using wrapping =
    std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

// A float is between -2 and 2. An integer is small in every fourth place, so that some comparisons find equal values.
template <class T>
__device__ T input(const uint32_t* in, unsigned position) {
  const uint32_t word = in[(threadIdx.x * 3 + position * 17) % input_words];
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(static_cast<int32_t>(word) * 0x1.0000000000001p-30);
  } else {
    return static_cast<T>(word % 4 == 0 ? word >> 29 : word * 0x100000003ULL);
  }
}

// A float is scaled to keep some of its fraction, and goes through an intrinsic that saturates.
template <class To, class From>
__device__ To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return static_cast<To>(__double2ll_rz(value * 1024));
  } else {
    return static_cast<To>(value);
  }
}

// clang-format off
template <class T> __device__ T plus(T a, T b) { return wrapping<T>(a) + wrapping<T>(b); }
template <class T> __device__ T minus(T a, T b) { return wrapping<T>(a) - wrapping<T>(b); }
template <class T> __device__ T times(T a, T b) { return wrapping<T>(a) * wrapping<T>(b); }
template <class T> __device__ T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> __device__ T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
template <class T> __device__ T shift_left(T a, T b) { return wrapping<T>(a) << (b & (8 * sizeof(T) - 1)); }
template <class T> __device__ T shift_right(T a, T b) { return a >> (b & (8 * sizeof(T) - 1)); }
template <class T> __device__ T least(T a, T b) { return a < b ? a : b; }
template <class T> __device__ T greatest(T a, T b) { return a < b ? b : a; }
template <class T> __device__ __noinline__ T called(T a, T b) { return a < b ? times(a, b) : minus(a, b); }
// clang-format on

template <class T>
__device__ T from_lane(T value, unsigned lane) {
  return __shfl_sync(~0U, static_cast<wrapping<T>>(value), lane);
}

template <class T>
__device__ T from_thread(T value, unsigned thread) {
  __shared__ T values[block_threads];
  __syncthreads();
  values[threadIdx.x] = value;
  __syncthreads();
  return values[thread % block_threads];
}

// Which payload a NaN has is not modelled, so all count as one.
template <class T>
__device__ uint64_t bits_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return isnan(value) ? 1 : __double_as_longlong(value);
  } else {
    return value;
  }
}

template <class... T>
__device__ uint64_t mix(T... values) {
  uint64_t hash = 0;
  ((hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 + bits_of(values)), ...);
  return hash;
}

inline void run(int seed, void (*kernel)(const uint32_t*, uint64_t*)) {
  static const auto* in = random_array<uint32_t>(input_words, UINT32_MAX);
  static auto* out = random_array<uint64_t>(block_threads, 1);
  kernel<<<1, block_threads>>>(in, out);
  std::printf("%d %08x\n", seed, digest(to_host(out, block_threads).data(), block_threads * sizeof *out));
}
