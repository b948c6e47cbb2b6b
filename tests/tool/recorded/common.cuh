// For programs that print the same text wherever they run correctly.
#pragma once
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("error: %s\n", cudaGetErrorName(status));
  std::exit(1);
}

__host__ __device__ inline uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16) * 0x7feb352dU + 1;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

inline uint32_t digest(const void* data, size_t size) {
  uint32_t hash = 2166136261U;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 16777619U;
  return hash;
}

// A device array of pseudo-random whole numbers below `limit`.
template <class T>
T* random_array(size_t count, uint32_t limit) {
  std::vector<T> host(count);
  for (size_t i = 0; i < count; ++i) host[i] = static_cast<T>(scramble(i + count) % limit);
  T* device = nullptr;
  check(cudaMalloc(&device, count * sizeof(T)));
  check(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T>
std::vector<T> to_host(const T* device, size_t count) {
  check(cudaGetLastError());
  std::vector<T> host(count);
  check(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return host;
}

template <class T>
void print_digest(const char* name, const T* device, size_t count) {
  std::printf("%s %08x\n", name, digest(to_host(device, count).data(), count * sizeof(T)));
}

// For results that may differ in their last bits. The tests compare what follows a ~ within a tolerance.
template <class T>
void print_approximately(const char* name, const T* device, size_t count) {
  std::printf("%s ~", name);
  for (const T value : to_host(device, count)) std::printf(" %.8g", static_cast<double>(value));
  std::printf("\n");
}
