// The runtime's calls, right and wrong, and what each returns.
#include "common.cuh"

#define SHOW(call) show(#call, call)

void show(const char* call, cudaError_t status) {
  std::printf("%s: %s, %s\n", call, cudaGetErrorName(status), cudaGetErrorString(status));
  cudaGetLastError();
}

__device__ int symbol[4] = {1, 2, 3, 4};

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void uses_shared(int* data, int last) {
  extern __shared__ int dynamic[];
  __shared__ int fixed[100];
  fixed[threadIdx.x] = dynamic[last - threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = fixed[31 - threadIdx.x] + dynamic[last];
}

cudaError_t launch(dim3 grid, dim3 block, size_t shared = 0) {
  bounded<<<grid, block, shared>>>();
  return cudaGetLastError();
}

void memory(int* data) {
  int host[64] = {};
  void* pointer = nullptr;
  SHOW(cudaMalloc(&pointer, size_t{1} << 50));
  SHOW(cudaMalloc(&pointer, 0));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(data + 1));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, data, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, data + 250, 64, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(data, 0, 1025));
  SHOW(cudaMemcpy2D(data, 8, host, 16, 12, 2, cudaMemcpyDefault));
  SHOW(cudaMemcpyToSymbol(symbol, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyFromSymbol(host, symbol, 8, 4));
  std::printf("symbol %d %d\n", host[0], host[1]);

  size_t pitch = 0;
  check(cudaMallocPitch(&pointer, &pitch, 37, 5));
  check(cudaMemset2D(pointer, pitch, 0x5a, 37, 5));
  check(cudaMemcpy2D(static_cast<char*>(pointer) + 3, pitch, data, 41, 30, 4, cudaMemcpyDeviceToDevice));
  check(cudaMemcpy2D(host, 37, pointer, pitch, 37, 5, cudaMemcpyDeviceToHost));
  std::printf("pitch %zu %08x\n", pitch, digest(host, sizeof host));
  SHOW(cudaFree(pointer));
  SHOW(cudaFree(pointer));

  int *pinned = nullptr, *managed = nullptr, *pooled = nullptr;
  check(cudaMallocHost(&pinned, 128));
  check(cudaMallocManaged(&managed, 128));
  check(cudaMallocAsync(&pooled, 128, nullptr));
  std::vector<int> registered(32);
  check(cudaHostRegister(registered.data(), 128, 0));
  SHOW(cudaHostRegister(registered.data(), 128, 0));
  for (int* each : {pinned, managed, pooled, registered.data()}) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, each + 3));
    check(cudaMemcpy(each, data, 128, cudaMemcpyDefault));
    add<<<1, 32>>>(static_cast<int*>(attributes.devicePointer) - 3, 5);
    check(cudaMemcpy(host, each, 128, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
    std::printf("type %d %08x\n", attributes.type, digest(host, 128));
  }
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFreeAsync(pooled, nullptr));
  SHOW(cudaHostUnregister(registered.data()));
  SHOW(cudaHostUnregister(registered.data()));
}

void launches(int* data) {
  SHOW(launch(0, 1));
  SHOW(launch(1, 0));
  SHOW(launch(1, 1025));
  SHOW(launch(1, dim3(1, 1, 65)));
  SHOW(launch(dim3(1, 65536), 1));
  SHOW(launch(1, 65));
  SHOW(launch(1, 1, 49153));
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(show), 1, 1, nullptr));
  SHOW(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(bounded), 100000, 32, nullptr));
  SHOW(cudaFuncSetAttribute(uses_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  SHOW(cudaFuncSetAttribute(uses_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  uses_shared<<<1, 32, 100000>>>(data, 24999);
  print_digest("large shared memory", data, 256);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, uses_shared));
  std::printf("shared %zu, dynamic %d, PTX %d\n", attributes.sharedSizeBytes, attributes.maxDynamicSharedSizeBytes,
              attributes.ptxVersion);
  for (const int threads : {32, 100, 1024}) {
    for (const int shared : {0, 10000, 76000, 100001}) {
      int blocks = -1;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, uses_shared, threads, shared));
      std::printf("%d ", blocks);
    }
  }
  std::printf("blocks\n");
}

void graphs(int* data) {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t fork = nullptr, join = nullptr;
  check(cudaStreamCreate(&first));
  check(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  check(cudaEventCreate(&fork));
  check(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));
  float milliseconds = 0;
  SHOW(cudaEventElapsedTime(&milliseconds, fork, fork));

  cudaGraph_t graph = nullptr;
  int calls = 0;
  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  add<<<1, 32, 0, first>>>(data, 1);
  check(cudaEventRecord(fork, first));
  check(cudaStreamWaitEvent(second, fork));
  check(cudaMemcpyAsync(data + 32, data, 128, cudaMemcpyDeviceToDevice, second));
  check(cudaMemsetAsync(data + 100, 3, 21, first));
  check(cudaLaunchHostFunc(second, [](void* count) { ++*static_cast<int*>(count); }, &calls));
  check(cudaEventRecord(join, second));
  check(cudaStreamWaitEvent(first, join));
  check(cudaStreamEndCapture(first, &graph));
  print_digest("captured, not run", data, 256);
  size_t nodes = 0;
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph, 0));
  check(cudaGraphDestroy(graph));
  for (int i = 0; i < 3; ++i) check(cudaGraphLaunch(instance, first));
  check(cudaStreamSynchronize(first));
  std::printf("%zu nodes, %d calls\n", nodes, calls);
  print_digest("run three times", data, 256);

  void* pointer = nullptr;
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(first, &graph));
  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaMemsetAsync(data, 0, 4, first));
  SHOW(cudaStreamEndCapture(first, &graph));
  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMemcpy(&calls, data, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaStreamEndCapture(first, &graph));
  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed));
  SHOW(cudaStreamSynchronize(first));
  SHOW(cudaStreamEndCapture(first, &graph));
}

void device() {
  cudaDeviceProp p{};
  SHOW(cudaSetDevice(99));
  SHOW(cudaGetDeviceProperties(&p, 99));
  check(cudaGetDeviceProperties(&p, 0));
  std::printf("%d.%d %d %d %d %d %d %zu %zu %zu %zu %zu %d %d %d %d %d %d\n", p.major, p.minor, p.warpSize,
              p.maxThreadsPerBlock, p.maxThreadsDim[2], p.maxGridSize[1], p.regsPerBlock, p.sharedMemPerBlock,
              p.sharedMemPerBlockOptin, p.sharedMemPerMultiprocessor, p.reservedSharedMemPerBlock, p.totalConstMem,
              p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor, p.cooperativeLaunch, p.managedMemory,
              p.unifiedAddressing, p.memoryPoolsSupported);
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, size_t{1} << 30));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  cudaSetDevice(99);
  const cudaError_t peeked = cudaPeekAtLastError(), taken = cudaGetLastError();
  std::printf("last error %d %d %d\n", peeked, taken, cudaGetLastError());
  SHOW(cudaDeviceReset());
}

int main() {
  int* data = random_array<int>(256, 1000);
  memory(data);
  launches(data);
  graphs(data);
  device();
}
