// What comes before a program's types and snippets. Snippets may use all of it.
#pragma once

// libcu++ would otherwise include the header of each small floating-point type, which takes half a second.
#define CCCL_DISABLE_FP16_SUPPORT

#include <cuda/std/cstdint>
#include <cuda/std/limits>

using cuda::std::int16_t, cuda::std::int32_t, cuda::std::int64_t, cuda::std::int8_t;
using cuda::std::uint16_t, cuda::std::uint32_t, cuda::std::uint64_t, cuda::std::uint8_t;

namespace std {
using namespace cuda::std;
}

#ifndef INFINITY
#define INFINITY (cuda::std::numeric_limits<float>::infinity())
#define NAN (cuda::std::numeric_limits<float>::quiet_NaN())
#endif

// A row of an [N, k] array. Short ones also name their members, as CUDA's vectors do.
template <class T, int Count>
struct Vector {
  T items[Count];
  T& operator[](int i) { return items[i]; }
  const T& operator[](int i) const { return items[i]; }
};

#define WARPMEM_SHORT_VECTOR(count, ...)                 \
  template <class T>                                     \
  struct Vector<T, count> {                              \
    T __VA_ARGS__;                                       \
    T& operator[](int i) { return (&x)[i]; }             \
    const T& operator[](int i) const { return (&x)[i]; } \
  }
WARPMEM_SHORT_VECTOR(2, x, y);
WARPMEM_SHORT_VECTOR(3, x, y, z);
WARPMEM_SHORT_VECTOR(4, x, y, z, w);
