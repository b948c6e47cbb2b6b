// For programs that print what the runtime's calls return.
#pragma once
#include <cstring>

#include "common.cuh"

// "InvalidValue" for cudaErrorInvalidValue.
inline const char* short_name(cudaError_t status) {
  return status == cudaSuccess ? "ok" : cudaGetErrorName(status) + std::strlen("cudaError");
}

inline void show(const char* call, cudaError_t status) {
  std::printf("%s: %s\n", call, short_name(status));
  cudaGetLastError();
}
#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)
#define SHOW_NUMBER(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

constexpr size_t buffer_bytes = 4096;

inline char* device_buffer() {
  char* made = nullptr;
  check(cudaMalloc(&made, buffer_bytes));
  return made;
}

inline char* pinned_buffer() {
  char* made = nullptr;
  check(cudaMallocHost(&made, buffer_bytes));
  return made;
}

inline char* managed_buffer() {
  char* made = nullptr;
  check(cudaMallocManaged(&made, buffer_bytes));
  return made;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, flags));
  return made;
}

inline cudaEvent_t new_event() {
  cudaEvent_t made = nullptr;
  check(cudaEventCreate(&made));
  return made;
}

inline cudaError_t prefetch(void* pointer, size_t size, int device, cudaStream_t in, unsigned flags = 0) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(pointer, size, {cudaMemLocationTypeDevice, device}, flags, in);
#else
  return cudaMemPrefetchAsync_v2(pointer, size, {cudaMemLocationTypeDevice, device}, flags, in);
#endif
}
