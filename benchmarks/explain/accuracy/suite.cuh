// What the two sets of launches share. Each launch prints its name, by which accuracy.py matches it with its record.
#pragma once
#include <cuda_fp16.h>

#include <cstring>
#include <vector>

#include "../timing.cuh"

constexpr int mega = 1 << 20;
constexpr unsigned whole_warp = ~0U;

__device__ inline unsigned id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned all_threads() { return gridDim.x * blockDim.x; }
__device__ inline unsigned below(unsigned random, unsigned limit) { return __umulhi(random, limit); }

__device__ inline float warp_sum(float value) {
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(whole_warp, value, gap);
  return value;
}

// The sum over a block of whole warps, for all its threads.
__device__ inline float block_sum(float value) {
  __shared__ float parts[32];
  value = warp_sum(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? parts[threadIdx.x % 32] : 0);
}

// Where row `r` of a ragged column starts, if rows have `mean` elements and differ by up to as many again.
__device__ inline unsigned row_start(unsigned r, unsigned mean) { return r * mean + below(scramble(r), mean); }

static __global__ void prepare_random(uint4* words) {
  const unsigned i = 4 * id();
  words[id()] = {scramble(i), scramble(i + 1), scramble(i + 2), scramble(i + 3)};
}

class suite {
 public:
  static constexpr size_t array_bytes = 256 * size_t{mega}, key_count = 16 * mega;

  // Arguments choose the launches whose name contains one of them.
  suite(int argc, char** argv) : filters_(argv + 1, argv + argc) {
    for (float** each : {&a, &b, &c}) {
      check(cudaMalloc(each, array_bytes));
      check(cudaMemset(*each, 0x3c, array_bytes));
    }
    check(cudaMalloc(&keys, key_count * sizeof(unsigned)));
    prepare_random<<<key_count / 1024, 256>>>(reinterpret_cast<uint4*>(keys));
  }

  template <class... Parameters, class... Arguments>
  void run(const char* name, void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) const {
    const auto is_in_name = [&](const char* filter) { return std::strstr(name, filter) != nullptr; };
    if (!filters_.empty() && std::none_of(filters_.begin(), filters_.end(), is_in_name)) return;
    kernel<<<grid, block>>>(as<Parameters>(arguments)...);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    std::printf("launched: %s\n", name);
  }

  float *a = nullptr, *b = nullptr, *c = nullptr;
  unsigned* keys = nullptr;  // random

 private:
  template <class To, class From>
  static To as(From value) {
    if constexpr (std::is_pointer_v<To>) {
      return reinterpret_cast<To>(value);
    } else {
      return static_cast<To>(value);
    }
  }

  std::vector<const char*> filters_;
};
