// Does the one wrong thing that its argument names. The tests find each line by the comment at its end.
#include <cassert>
#include <cstring>
#include <string>

#include "../recorded/common.cuh"

__device__ __forceinline__ int fetch(const int* from) {
  return __ldg(from + threadIdx.x);  // fetch
}

__global__ void overrun(const int* in, int* out) {
  out[threadIdx.x] = fetch(in + blockIdx.x * 50);  // overrun
}

__global__ void two_arrays(int* data, int count) {
  int first[5], second[5];
  for (int i = 0; i < 5; ++i) second[i] = data[i];
  for (int i = 0; i < count; ++i) first[i + data[9]] = i;  // local
  data[0] = first[data[1]] + second[data[2]];
}

__global__ void asserts(int limit) {
  printf("before the assertion\n");
  assert(threadIdx.x + 1 < limit);  // assertion
}

__global__ void deadlock(int* out) {
  if (threadIdx.x < 7) {
    __syncwarp();  // deadlock
    out[threadIdx.x] = 1;
  }
  __syncthreads();
}

__global__ void frees_twice(int** slot) {
  *slot = static_cast<int*>(malloc(12));
  free(*slot);
  free(*const_cast<int* volatile*>(slot));  // free
}

__global__ void cluster(unsigned* data) {
  asm volatile("getctarank.shared::cluster.u32 %0, %0;" : "+r"(data[threadIdx.x]));  // cluster
}

__global__ void endless(volatile int* flag) {
  while (*flag == 0) continue;  // endless
}

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  int* data = random_array<int>(101, 1);
  std::printf("started\n");
  if (what == "overrun") overrun<<<3, 32>>>(data, data);
  two_arrays<<<1, 1>>>(data, what == "local" ? 6 : 5);
  if (what == "assertion") asserts<<<1, 1>>>(1);
  if (what == "deadlock") deadlock<<<1, 64>>>(data);
  if (what == "free") frees_twice<<<1, 1>>>(reinterpret_cast<int**>(data));
  if (what == "cluster") cluster<<<1, 32>>>(reinterpret_cast<unsigned*>(data));
  if (what == "endless") endless<<<1, 1>>>(data);
  if (what == "call") cudaIpcGetMemHandle(nullptr, data);
  if (what == "host") return *static_cast<volatile int*>(data);
  if (what == "identity") {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    const char* emulated = std::getenv("WARPMEM_EMULATED");
    std::printf("%s, %d.%d, %s\n", properties.name, properties.major, properties.minor, emulated ? emulated : "unset");
  }
  check(cudaDeviceSynchronize());
}
