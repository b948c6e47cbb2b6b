// What the machine code of a kernel allows: its attributes, its occupancy, and which launches start.
// resources.txt is this program's output on an H100, from `nvcc -arch=sm_90 resources.cu` of CUDA 13.0.
#include <cstdio>

// Keeps `Live` values in registers at once.
template <int Live>
__device__ void stir(unsigned* data, int rounds) {
  unsigned values[Live];
#pragma unroll
  for (int i = 0; i < Live; ++i) values[i] = data[i];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < Live; ++i) values[i] = values[i] * values[(i + 1) % Live] + threadIdx.x;
  }
#pragma unroll
  for (int i = 0; i < Live; ++i) data[Live + i] = values[i];
}

template <int Live>
__global__ void registers(unsigned* data, int rounds) {
  stir<Live>(data, rounds);
}

__global__ void __launch_bounds__(1024) bounded(unsigned* data, int rounds) { stir<70>(data, rounds); }

// The dynamic memory starts at a multiple of 128 bytes.
__global__ void padded(unsigned* data, int at) {
  __shared__ unsigned fixed[3];
  extern __shared__ __align__(128) unsigned rest[];
  fixed[at] = data[0];
  if (data[1] != 0) rest[at] = 1;
  __syncthreads();
  data[2] = fixed[data[3]] + (data[1] != 0 ? rest[data[3]] : 0);
}

__global__ void large_shared(unsigned* data, int at) {
  __shared__ unsigned char bytes[20001];
  bytes[at] = data[0];
  __syncthreads();
  data[2] = bytes[data[3]];
}

__global__ void local_array(unsigned* data, int at) {
  unsigned values[50];
  for (int i = 0; i < 50; ++i) values[i] = data[i];
  data[60] = values[at];
}

using kernel_pointer = void (*)(unsigned*, int);
unsigned* data;

const char* launch(kernel_pointer kernel, int threads, size_t shared_bytes) {
  cudaMemset(data, 0, 4096);
  kernel<<<1, threads, shared_bytes>>>(data, 0);
  return cudaGetErrorName(cudaGetLastError());
}

void print_occupancy(kernel_pointer kernel) {
  for (const int threads : {32, 96, 256, 640, 1024}) {
    for (const size_t shared_bytes : {0, 9000}) {
      int blocks = -1;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
      std::printf(" %d", blocks);
    }
  }
  size_t available = 0;
  const cudaError_t status = cudaOccupancyAvailableDynamicSMemPerBlock(&available, kernel, 6, 32);
  std::printf(" blocks; %zu bytes for each of 6: %s\n", available, cudaGetErrorName(status));
  cudaGetLastError();
}

void describe(const char* name, kernel_pointer kernel) {
  // Before any query, which might prepare what the launch has to find out for itself.
  std::printf("%s: 1024 threads %s\n", name, launch(kernel, 1024, 0));
  cudaFuncAttributes of{};
  cudaFuncGetAttributes(&of, kernel);
  std::printf("  %d registers, %d threads, %zu static, %d dynamic, %zu local\n", of.numRegs, of.maxThreadsPerBlock,
              of.sharedSizeBytes, of.maxDynamicSharedSizeBytes, of.localSizeBytes);
  std::printf("  threads: the most %s,", launch(kernel, of.maxThreadsPerBlock, 0));
  std::printf(" one more %s\n", launch(kernel, of.maxThreadsPerBlock + 1, 0));
  std::printf("  shared: the most %s,", launch(kernel, 1, of.maxDynamicSharedSizeBytes));
  std::printf(" one more %s\n ", launch(kernel, 1, of.maxDynamicSharedSizeBytes + 1));
  print_occupancy(kernel);
  for (const int percent : {0, 10, 50}) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
    std::printf("  carveout %d:", percent);
    print_occupancy(kernel);
  }
}

int main() {
  cudaMalloc(&data, 4096);
  std::printf("padded, at first: %s\n", launch(padded, 1, 49100));
  describe("few registers", registers<4>);
  describe("some registers", registers<36>);
  describe("many registers", registers<72>);
  describe("most registers", registers<150>);
  describe("bounded", bounded);
  describe("padded", padded);
  describe("large shared", large_shared);
  describe("local array", local_array);
  cudaFuncAttributes unused{};
  const auto not_a_kernel = reinterpret_cast<const void*>(describe);
  std::printf("attributes of a host function: %s\n", cudaGetErrorName(cudaFuncGetAttributes(&unused, not_a_kernel)));
  const void* null = nullptr;
  std::printf("attributes of null: %s\n", cudaGetErrorName(cudaFuncGetAttributes(&unused, null)));
  std::printf("launch of null: %s\n", cudaGetErrorName(cudaLaunchKernel(null, 1, 1, nullptr, 0, nullptr)));
  return cudaDeviceSynchronize();
}
