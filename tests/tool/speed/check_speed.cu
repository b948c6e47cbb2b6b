// One workload of check_speed.py, chosen by the arguments: its name, and its size. Prints the best time in
// milliseconds, the bytes that it allocated, and the peak memory in bytes.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "workloads.cuh"

constexpr int tile = 16, threads = 256, bins = 256;

__global__ void scatter_values(unsigned* values, int count) {
  const int i = blockIdx.x * threads + threadIdx.x;
  const unsigned mixed = i * 2654435761u;
  if (i < count) values[i] = (mixed ^ mixed >> 15) * 2246822519u >> 24;
}

__global__ void global_histogram(const unsigned* values, unsigned* counts, int count) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i < count) atomicAdd(&counts[values[i]], 1);
}

__global__ void shared_histogram(const unsigned* values, unsigned* counts, int count) {
  __shared__ unsigned own[bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) atomicAdd(&own[values[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

// Every thread publishes a value, and the one with the last ticket reads them all.
__global__ void last_thread_sums(unsigned* values, unsigned* counts, int count) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= count) return;
  values[i] = 1;
  __threadfence();
  if (atomicInc(counts, count - 1) != count - 1) return;
  __threadfence();
  unsigned sum = 0;
  for (int k = 0; k < count; ++k) sum += values[k];
  counts[1] = sum;
}

size_t allocated = 0;

template <class T>
T* zeros(size_t count) {
  T* made = nullptr;
  if (cudaMalloc(&made, count * sizeof(T)) != cudaSuccess || cudaMemset(made, 0, count * sizeof(T)) != cudaSuccess) {
    std::exit(1);
  }
  allocated += count * sizeof(T);
  return made;
}

template <class Job>
int measure(Job job) {
  double best = 1e30;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %zu %ld\n", best, allocated, usage.ru_maxrss * 1024);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const int n = std::stoi(argv[2]), blocks = (n + threads - 1) / threads;
  if (name == "product") {
    float *a = zeros<float>(n * n), *b = zeros<float>(n * n), *c = zeros<float>(n * n);
    return measure([&] { tiled_product<tile><<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(a, b, c, n); });
  }
  if (name == "streaming") {
    float *x = zeros<float>(n), *y = zeros<float>(n);
    return measure([&] { scale<<<blocks, threads>>>(x, y, n); });
  }
  unsigned *values = zeros<unsigned>(n), *counts = zeros<unsigned>(bins);
  scatter_values<<<blocks, threads>>>(values, n);
  if (name == "global-histogram") return measure([&] { global_histogram<<<blocks, threads>>>(values, counts, n); });
  if (name == "shared-histogram") return measure([&] { shared_histogram<<<blocks / 8, threads>>>(values, counts, n); });
  if (name == "tickets") return measure([&] { last_thread_sums<<<blocks, threads>>>(values, counts, n); });
  return 2;
}
