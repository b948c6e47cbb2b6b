// Records of any size, and an op over them.
#pragma once

#include <warpmem/warpmem.cuh>

#include "harness.cuh"

namespace bench {

template <class Field, int Count>
struct fields {
  Field at[Count];
};

// 32-bit fields where the size allows, and else bytes.
template <int Size>
using record_of = std::conditional_t<Size % 4 == 0, fields<unsigned, (Size + 3) / 4>, fields<unsigned char, Size>>;

template <class Out>
struct blend;

// Each output field depends on two input fields, so that no copy can stand in for it.
template <class Field, int Count>
struct blend<fields<Field, Count>> {
  template <class From, int Given>
  __device__ fields<Field, Count> operator()(const fields<From, Given>& in) const {
    fields<Field, Count> out;
#pragma unroll
    for (int i = 0; i < Count; ++i) out.at[i] = static_cast<Field>(in.at[i % Given] * 3 + in.at[(i + 1) % Given]);
#pragma unroll
    for (int i = Count + 1; i < Given; ++i) out.at[i % Count] ^= static_cast<Field>(in.at[i]);
    return out;
  }
};

}  // namespace bench
