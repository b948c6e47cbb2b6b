// [program]
#include <cstdio>
#include <warpmem/warpmem.cuh>

struct square {
  __device__ int operator()(int x) const { return x * x; }
};

struct add {
  __device__ int operator()(int sum, int x) const { return sum + x; }
};

int main() {
  int* memory = nullptr;
  if (cudaMallocManaged(&memory, 8 * sizeof(int)) != cudaSuccess) return 1;
  const warpmem::span<int> values(memory, 6), sums(memory + 6, 2);
  for (int i = 0; i < 6; ++i) values[i] = i + 1;

  if (warpmem::transform(values, values, square{}) != cudaSuccess) return 1;
  if (warpmem::fold(warpmem::uniform(values, 3), 0, add{}, sums) != cudaSuccess) return 1;
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("sums: %d %d\n", sums[0], sums[1]);
  return sums[0] == 14 && sums[1] == 77 ? 0 : 1;
}
// [program]
