// Compiles only if warpmem::warpmem brings the include path, C++17 and extended lambdas.
#include <cstdio>
#include <warpmem/thread/span.cuh>

template <class Make>
__global__ void fill(warpmem::span<int> values, Make make) {
  values[threadIdx.x] = make(threadIdx.x);
}

int main() {
  int* memory = nullptr;
  if (cudaMallocManaged(&memory, 3 * sizeof(int)) != cudaSuccess) return 1;
  const warpmem::span values(memory, 3);
  fill<<<1, 3>>>(values, [] __device__(int i) { return 7 * i + 1; });
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("values: %d %d %d\n", values[0], values[1], values[2]);
  return values[2] == 15 ? 0 : 1;
}
