// A program for the tests of the command line. Its argument says how it ends.
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void shifted(int* data) { data[blockIdx.x * 32 + threadIdx.x + 1] = 1; }
__global__ void spaced(int* data) { data[(blockIdx.x * 32 + threadIdx.x) * 8] = 2; }
__global__ void neighbours(int* data) {
  __shared__ int tile[64];
  tile[2 * threadIdx.x] = data[threadIdx.x];
  tile[2 * threadIdx.x + 1] = 3;
  __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x];
}

int main(int argc, char** argv) {
  const std::string ending = argc > 1 ? argv[1] : "0";
  int* data = nullptr;
  cudaMalloc(&data, 100 * 32 * 8 * sizeof(int));
  for (int round = 0; round < 3; ++round) shifted<<<100, 32>>>(data);
  spaced<<<100, 32>>>(data);
  neighbours<<<1, 32>>>(data);
  std::puts("launched");
  std::fflush(stdout);
  if (ending == "abort") std::abort();
  if (ending == "fault") spaced<<<101, 32>>>(data);
  return static_cast<int>(std::strtol(ending.c_str(), nullptr, 10));
}
