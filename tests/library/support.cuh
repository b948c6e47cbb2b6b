// What the library's tests share: a fixture that needs a device, and arrays between guard bytes.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include <warpmem/thread/span.cuh>

#define ASSERT_CUDA(call) ASSERT_EQ(cudaSuccess, (call))
#define EXPECT_INVALID(...) EXPECT_EQ(cudaErrorInvalidValue, (__VA_ARGS__))
#define REQUIRE_GPU() \
  if (test::emulated()) GTEST_SKIP() << "too large to emulate: this needs a real GPU"

// The work must stop with a device assertion that prints `message`.
#define EXPECT_ASSERTION(work, message) \
  EXPECT_DEATH(std::exit(((void)(work), cudaDeviceSynchronize() == cudaErrorAssert ? 1 : 0)), message)

// A message that also names the call. A GPU prints that first, and `warpmem run` last.
#define IN_CALL(call, message) "warpmem::" call ".*" message "|" message ".*in warpmem::" call

#ifndef WARPMEM_TEST_ARCH
#define WARPMEM_TEST_ARCH 75
#endif

namespace test {

using byte = unsigned char;
using warpmem::span;

inline bool emulated() { return std::getenv("WARPMEM_EMULATED") != nullptr; }

class on_device : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a forked child cannot use CUDA
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU: run this under `warpmem run`";
    int major = 0, minor = 0;
    ASSERT_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    ASSERT_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0));
    if (major * 10 + minor < WARPMEM_TEST_ARCH) GTEST_SKIP() << "this GPU is too old for this path";
  }
};

template <int Size, int Align = 1>
struct alignas(Align) record {
  byte at[Size];
};

// Each output byte depends on its place and on two input bytes.
template <class Out>
struct scramble {
  template <class In>
  __host__ __device__ Out operator()(const In& in) const {
    Out out;
    for (size_t i = 0; i < sizeof(Out); ++i)
      out.at[i] = static_cast<byte>(in.at[i % sizeof(In)] * 3 + in.at[(i + 1) % sizeof(In)] + i);
    return out;
  }
};

// A device array of random bytes, `offset` bytes into its allocation, with a host mirror of the whole allocation. A
// test edits the mirror to what it expects, and `matches` then also proves that no byte around the array changed.
//
// Unless it is given guard bytes to follow it, the array ends where its allocation ends, so that `warpmem run` and
// compute-sanitizer see any read past it.
template <class T>
class array {
 public:
  explicit array(size_t count, size_t offset = 0, size_t guard = 0)
      : count_(count), offset_(offset), mirror_(offset + count * sizeof(T) + guard) {
    static std::minstd_rand random(7);
    for (byte& each : mirror_) each = static_cast<byte>(random() >> 8);
    EXPECT_EQ(cudaSuccess, cudaMalloc(&memory_, mirror_.empty() ? 1 : mirror_.size()));
    upload();
  }

  explicit array(const std::vector<T>& values, size_t offset = 0) : array(values.size(), offset) {
    for (size_t i = 0; i < count_; ++i) set(i, values[i]);
    upload();
  }

  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array() { cudaFree(memory_); }

  size_t size() const { return count_; }
  T* data() const { return reinterpret_cast<T*>(static_cast<byte*>(memory_) + offset_); }
  span<T> all() const { return {data(), count_}; }
  span<const T> in() const { return {data(), count_}; }

  byte* mirror() { return mirror_.data() + offset_; }

  template <class U = T>
  U get(size_t index, size_t stride = sizeof(U)) const {
    warpmem::detail::uninitialized<U> value;
    std::memcpy(static_cast<void*>(&value), &mirror_[offset_ + index * stride], sizeof(U));
    return value.value;
  }

  void set(size_t index, const T& value) { std::memcpy(mirror() + index * sizeof(T), &value, sizeof(T)); }

  void upload() const {
    if (!mirror_.empty()) {
      EXPECT_EQ(cudaSuccess, cudaMemcpy(memory_, mirror_.data(), mirror_.size(), cudaMemcpyHostToDevice));
    }
  }

  testing::AssertionResult matches() const {
    std::vector<byte> found(mirror_.size());
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) status = cudaGetLastError();
    if (status == cudaSuccess && !found.empty())
      status = cudaMemcpy(found.data(), memory_, found.size(), cudaMemcpyDeviceToHost);
    if (status != cudaSuccess) return testing::AssertionFailure() << cudaGetErrorName(status);
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] == mirror_[i]) continue;
      return testing::AssertionFailure() << "byte " << static_cast<long long>(i - offset_) << " of " << count_
                                         << " elements of " << sizeof(T) << " bytes at offset " << offset_ << " is "
                                         << +found[i] << ", not " << +mirror_[i];
    }
    return testing::AssertionSuccess();
  }

 private:
  size_t count_, offset_;
  std::vector<byte> mirror_;
  void* memory_ = nullptr;
};

// Block shapes with full warps, a short last warp, one thread, and two and three dimensions.
inline const dim3 block_shapes[] = {dim3(64), dim3(33), dim3(1), dim3(8, 5), dim3(3, 5, 5)};

inline unsigned threads_of(dim3 block) { return block.x * block.y * block.z; }

__device__ inline unsigned thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

template <class Body>
__global__ void body_kernel(Body body) {
  body();
}

// Runs `body()` in each thread of one block.
template <class Body>
void in_block(dim3 block, Body body) {
  body_kernel<<<1, block>>>(body);
}

// A hash step whose result depends on every byte of every element, and on their order.
struct hash_step {
  template <class T>
  __host__ __device__ unsigned operator()(unsigned state, const T& value) const {
    byte bytes[sizeof(T)];
    memcpy(bytes, &value, sizeof(T));
    for (const byte each : bytes) state = (state ^ each) * 16777619u;
    return state;
  }
};

template <class Out>
struct cipher_step {
  template <class T>
  __host__ __device__ Out operator()(unsigned& state, const T& value) const {
    state = hash_step{}(state, value);
    Out out;
    for (size_t i = 0; i < sizeof(Out); ++i) out.at[i] = static_cast<byte>((state >> (i % 4 * 8)) + i);
    return out;
  }
};

}  // namespace test
