// Runs an op that stages a table through the whole-array calls.
#pragma once

#include <warpmem/device/transform.cuh>

#include "device/columns.cuh"

namespace test {
using staged_tables = on_device;

// The same look-up as an op, a fold's step and a transduce's. A state is the last output.
template <class Lookup>
struct three_calls {
  Lookup lookup;

  __host__ __device__ byte operator()(byte value) const { return lookup(value); }
  __host__ __device__ unsigned operator()(const unsigned& state, byte value) const { return lookup(state + value); }
  __host__ __device__ byte operator()(byte& state, byte value) const { return state = lookup(state + value); }
};

// Runs `op`, which stages what `expected` computes, through transform, and through fold and transduce on `Kinds` of
// rows.
enum kinds { equal_rows = 1, ragged_rows = 2, interleaved_rows = 4 };

template <int Kinds, class Op, class Lookup>
void check_calls(const Op& op, three_calls<Lookup> expected, size_t length) {
  constexpr size_t count = 35;
  array<byte> in(length * count, 3), mapped(in.size(), 5, 9), out(in.size(), 1, 9);
  array<unsigned> results(count);
  ASSERT_CUDA(warpmem::transform(in.in(), mapped.all(), op));
  std::vector<unsigned> offsets{0};
  for (size_t r = 0; r < count; ++r) {
    byte state = 1;
    for (size_t i = r * length; i < (r + 1) * length; ++i) {
      mapped.set(i, expected(in.get(i)));
      out.set(i, expected(state, in.get(i)));
    }
    results.set(r, state);
    offsets.push_back((r + 1) * length);
  }
  EXPECT_TRUE(mapped.matches());

  const auto check_fold = [&](auto rows, const char* kind) {
    ASSERT_CUDA(cudaMemset(results.data(), 0, count * sizeof(unsigned)));
    ASSERT_CUDA(fold(rows, 1u, op, results.all()));
    EXPECT_TRUE(results.matches()) << kind << " rows of " << length;
  };
  const auto equal = warpmem::uniform(in.in(), length);
  if constexpr ((Kinds & equal_rows) != 0) {
    check_fold(equal, "equal");
    ASSERT_CUDA(transduce(equal, byte{1}, op, out.all()));
    EXPECT_TRUE(out.matches()) << length;
  }
  if constexpr ((Kinds & ragged_rows) != 0) check_fold(ragged(in.in(), array<unsigned>(offsets).in()), "ragged");
  if constexpr ((Kinds & interleaved_rows) != 0) {
    const array<byte> woven(warpmem::interleaved_size<byte>(length, count));
    const auto rows = warpmem::interleaved(woven.all(), length, count);
    ASSERT_CUDA(warpmem::interleave(equal, rows));
    check_fold(rows, "interleaved");
  }
}

}  // namespace test
