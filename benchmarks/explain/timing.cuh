// What the GPU benchmarks of `warpmem explain` share.
#pragma once
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352dU;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

__device__ inline size_t thread_id() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

static __global__ void fill_random(unsigned* words) { words[thread_id()] = scramble(thread_id()); }

// `bytes` is a multiple of 1,024.
inline unsigned* random_words(size_t bytes) {
  unsigned* words = nullptr;
  check(cudaMalloc(&words, bytes));
  fill_random<<<bytes / 1024, 256>>>(words);
  return words;
}

template <class Work>
float median_microseconds(const Work& work) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::array<float, 7> times{};
  for (float& time : times) {
    check(cudaEventRecord(start));
    work();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}
