// What the tests of calls on slices, picks and rows that change length share.
#pragma once

#include <warpmem/device/expand.cuh>

#include "device/columns.cuh"
#include "support/shapes.hpp"

namespace test {
using warpmem::measure;
using warpmem::pick;
using warpmem::slice;
using warpmem::slices;

struct listed_bounds {
  const slice* all;
  __device__ slice operator()(size_t row) const { return all[row]; }
};

template <class Offset = int>
std::vector<Offset> offsets_of(const std::vector<size_t>& lengths, size_t first = 0) {
  std::vector<Offset> offsets{static_cast<Offset>(first)};
  for (const size_t length : lengths) offsets.push_back(offsets.back() + static_cast<Offset>(length));
  return offsets;
}

template <class Offset>
std::vector<slice> bounds_of(const std::vector<Offset>& offsets) {
  std::vector<slice> bounds;
  for (size_t r = 0; r + 1 < offsets.size(); ++r) bounds.emplace_back(offsets[r], offsets[r + 1]);
  return bounds;
}

inline std::vector<size_t> lengths_of(const std::vector<slice>& bounds) {
  std::vector<size_t> lengths;
  lengths.reserve(bounds.size());
  for (const slice row : bounds) lengths.push_back(row.end - row.begin);
  return lengths;
}

// The lengths of the rows of several columns of about `total` elements: the edge cases, and then `drawn` from a seed.
inline std::vector<std::vector<size_t>> some_lengths(size_t total, int drawn) {
  std::vector<std::vector<size_t>> all{{}, {0}, {1}, {total / 2}, std::vector<size_t>(3000, 0), {3, total / 3, 0, 5}};
  support::shape_generator generator(total, 16384);
  const support::shape fixed[] = {{{{support::length_law::uniform, 0, 20}}, 16384},
                                  {{{support::length_law::log_normal, 148, 1}}, 16384}};
  for (const support::shape& shape : fixed) all.push_back(shape.lengths(shape.rows_for(total, total / 16)));
  for (int turn = 0; turn < drawn; ++turn) {
    const support::shape shape = generator.next();
    all.push_back(shape.lengths(shape.rows_for(total, total / 16)));
  }
  return all;
}

// Indices below `count`: every other row in order for an even `turn`, and else at random, with repeats.
inline std::vector<int> some_indices(size_t count, size_t turn) {
  std::mt19937 random(turn);
  std::vector<int> indices;
  for (size_t r = 0; r < count; ++r) {
    if (turn % 2 != 0 || random() % 2 == 0) indices.push_back(static_cast<int>(turn % 2 != 0 ? random() % count : r));
  }
  return indices;
}

template <class T>
std::vector<T> picked(const std::vector<T>& all, const std::vector<int>& indices) {
  std::vector<T> chosen;
  chosen.reserve(indices.size());
  for (const int index : indices) chosen.push_back(all[index]);
  return chosen;
}

// A stream on which calls that read `values` use no bulk copies, as they do below sm_90, if `without_bulk` is set.
class test_stream {
 public:
  template <class T>
  test_stream(span<T> values, bool without_bulk) {
    EXPECT_EQ(cudaSuccess, cudaStreamCreate(&stream_));
    if (!without_bulk || values.empty() || WARPMEM_TEST_ARCH < 80) return;
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {values.data(), 1, 1, cudaAccessPropertyNormal, cudaAccessPropertyNormal};
    EXPECT_EQ(cudaSuccess, cudaStreamSetAttribute(stream_, cudaStreamAttributeAccessPolicyWindow, &value));
  }
  test_stream(const test_stream&) = delete;
  test_stream& operator=(const test_stream&) = delete;
  ~test_stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

constexpr size_t huge_size = (size_t{1} << 32) + 1000000;

// Stores `period` over and over in `all`, or counts the bytes that differ from that.
template <class Byte>
__global__ void repeat_kernel(span<Byte> all, span<const Byte> period, unsigned long long* differences) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < all.size(); i += size_t{gridDim.x} * blockDim.x) {
    if (differences == nullptr) {
      all[i] = period[i % period.size()];
    } else if (all[i] != period[i % period.size()]) {
      atomicAdd(differences, 1);
    }
  }
}

// Bytes that are too many to mirror, and so repeat.
class huge_bytes {
 public:
  explicit huge_bytes(size_t size) : size_(size) {
    EXPECT_EQ(cudaSuccess, cudaMalloc(&data_, size));
    EXPECT_EQ(cudaSuccess, cudaMemset(data_, 0, size));
  }
  huge_bytes(const huge_bytes&) = delete;
  huge_bytes& operator=(const huge_bytes&) = delete;
  ~huge_bytes() { cudaFree(data_); }

  template <class T = byte>
  span<T> all() const {
    return {static_cast<T*>(data_), size_};
  }

  void fill(span<const byte> period) const { repeat_kernel<byte><<<2048, 256>>>(all(), period, nullptr); }

  size_t differences(span<const byte> period) const {
    const array<unsigned long long> counter(std::vector<unsigned long long>{0});
    repeat_kernel<byte><<<2048, 256>>>(all(), period, counter.data());
    size_t found = 1;
    EXPECT_EQ(cudaSuccess, cudaMemcpy(&found, counter.data(), sizeof found, cudaMemcpyDeviceToHost));
    return found;
  }

 private:
  void* data_ = nullptr;
  size_t size_;
};

template <class T>
void expect_all(array<T>& target, const std::vector<T>& values) {
  for (size_t i = 0; i < std::min(values.size(), target.size()); ++i) target.set(i, values[i]);
}

}  // namespace test
