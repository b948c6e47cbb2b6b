// The order among streams, graphs and the host.
#pragma once

#include <unistd.h>

#include "case.cuh"

__global__ void bump(int* data) {
  data[threadIdx.x] += 1;  // hazard
}

__global__ void read_into(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x];  // hazard
}

__global__ void count_up(int* counter) { atomicAdd(counter, 1); }

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t made = nullptr;
  require(cudaStreamCreateWithFlags(&made, flags));
  return made;
}

inline cudaEvent_t recorded_in(cudaStream_t stream) {
  cudaEvent_t made = nullptr;
  require(cudaEventCreate(&made));
  require(cudaEventRecord(made, stream));
  return made;
}

inline void join(cudaStream_t from, cudaStream_t to) { require(cudaStreamWaitEvent(to, recorded_in(from))); }

inline int* pinned(int count = 64) {
  int* made = nullptr;
  require(cudaMallocHost(&made, count * sizeof(int)));
  return made;
}

inline volatile int sink = 0;

CASE(events, 6) {
  cudaStream_t a = new_stream(), b = new_stream(), blocking = new_stream(M == 4 ? cudaStreamNonBlocking : 0);
  int* data = zeros();
  cudaEvent_t early = recorded_in(a);
  bump<<<1, 32, 0, a>>>(data);
  require(cudaStreamWaitEvent(b, M == 1 ? early : recorded_in(a)));
  bump<<<1, 32, 0, b>>>(data);
  require(cudaStreamSynchronize(M == 2 ? a : b));
  bump<<<1, 32, 0, a>>>(data);
  if (M != 3) require(cudaEventSynchronize(recorded_in(a)));
  bump<<<1, 32, 0, blocking>>>(data);
  bump<<<1, 32>>>(data);
  if (M != 5) require(cudaStreamQuery(nullptr));
  bump<<<1, 32, 0, a>>>(data);
  bump<<<1, 32, 0, b>>>(data + (M == 6 ? 31 : 32));
  count_up<<<1, 32, 0, a>>>(data + 100);
  count_up<<<1, 32, 0, b>>>(data + 100);
}

// The first stream's own atomics must not hide its plain write from the second stream's.
CASE(shared_counter, 1) {
  cudaStream_t a = new_stream(), b = new_stream();
  int* counter = zeros();
  bump<<<1, 1, 0, a>>>(counter);
  if (M != 1) join(a, b);
  count_up<<<1, 32, 0, a>>>(counter);
  count_up<<<1, 32, 0, b>>>(counter);
}

CASE(transfers, 5) {
  cudaStream_t a = new_stream(), b = new_stream();
  int *data = zeros(), *out = zeros(), *host = pinned();
  require(cudaMemset(data, 0, 128));
  if (M != 1) join(nullptr, a);
  require(cudaMemcpyAsync(data, host, 128, cudaMemcpyHostToDevice, a));  // hazard
  if (M != 2) join(a, b);
  read_into<<<1, 32, 0, b>>>(data, out);
  read_into<<<1, 32, 0, a>>>(data, out + 32);
  if (M != 3) join(b, a);
  require(cudaMemsetAsync(data, 0, 4, a));
  if (M != 4) join(a, nullptr);
  require(cudaMemcpy(data, out + 32, 128, cudaMemcpyDeviceToDevice));  // hazard
  if (M != 5) join(nullptr, b);
  bump<<<1, 32, 0, b>>>(data);
}

__constant__ int constants[64];

__global__ void read_constants(int first, int* out) {
  out[first + threadIdx.x] = constants[first + threadIdx.x];  // hazard
}

CASE(constant_memory, 1) {
  int *out = zeros(), *host = pinned();
  for (const int first : {0, M == 1 ? 31 : 32}) {
    cudaStream_t stream = new_stream();
    require(cudaMemcpyToSymbolAsync(constants, host, 128, first * sizeof(int), cudaMemcpyDefault, stream));
    read_constants<<<1, 32, 0, stream>>>(first, out + first);
  }
}

CASE(pool, 3) {
  cudaStream_t a = new_stream(), b = new_stream();
  int* data = nullptr;
  require(cudaMallocAsync(&data, 128, a));  // hazard
  if (M != 1) join(a, b);
  require(cudaMemsetAsync(data, 0, 128, b));
  bump<<<1, 32, 0, b>>>(data);
  if (M != 2) join(b, a);
  require(M == 3 ? cudaFree(data) : cudaFreeAsync(data, a));
  require(cudaMallocAsync(&data, 128, a));
  require(cudaFree(data));
  // Memory that is from no pool is freed only when the device is idle.
  data = zeros();
  bump<<<1, 32, 0, b>>>(data);
  require(cudaFree(data));
}

CASE(graph, 2) {
  cudaStream_t a = new_stream(), b = new_stream();
  int* data = zeros();
  require(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  bump<<<1, 64, 0, a>>>(data);
  join(a, b);
  bump<<<1, 32, 0, a>>>(data);
  bump<<<1, 32, 0, b>>>(data + (M == 1 ? 16 : 32));
  join(b, a);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  require(cudaStreamEndCapture(a, &graph));
  require(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 3; ++i) require(cudaGraphLaunch(executable, a));
  bump<<<1, 64, 0, M == 2 ? b : a>>>(data);
}

CASE(host_and_pinned, 4) {
  cudaStream_t a = new_stream(), b = new_stream();
  int *data = zeros(), *host = pinned();
  require(cudaMemcpyAsync(data, host, 128, cudaMemcpyHostToDevice, a));
  require(cudaMemcpyAsync(host + 32, data + 32, 64, cudaMemcpyDeviceToHost, b));
  // The source may be read, and the rest of the page is free.
  for (int i = 0; i < 16; ++i) host[48 + i] = host[i];
  if (M == 1) host[31] = 1;     // hazard
  if (M == 2) sink = host[47];  // hazard
  require(cudaStreamSynchronize(M == 3 ? b : a));
  host[0] = 1;  // hazard
  require(cudaStreamSynchronize(M == 4 ? a : b));
  sink = host[32];  // hazard
  bump<<<1, 32>>>(data);
}

CASE(host_and_managed, 3) {
  int *data = nullptr, *other = zeros(), copied = 0;
  require(cudaMallocManaged(&data, 1 << 20));
  bump<<<1, 32>>>(data + 5000);
  if (M != 1) require(cudaMemcpy(&copied, other, 4, cudaMemcpyDeviceToHost));
  sink = data[5000];  // hazard
  bump<<<1, 32>>>(data + 5000);
  require(cudaMemcpy(other, other + 1, 4, M == 2 ? cudaMemcpyDeviceToDevice : cudaMemcpyDefault));
  if (M != 2) require(cudaMemcpyAsync(&copied, other, 4, cudaMemcpyDeviceToHost));
  sink = data[5031];  // hazard
  bump<<<1, 32>>>(data + 5000);
  if (M != 3) require(cudaLaunchHostFunc(nullptr, [](void* from) { sink = *static_cast<int*>(from); }, data + 5000));
  data[M == 3 ? 5031 : 5032] = 1;  // hazard
}

// A system call fills one half of a buffer while the other is being copied, and the halves share a page.
CASE(staging_buffer, 1) {
  constexpr int half = 10000;
  int *data = nullptr, *host = pinned(2 * half), ends[2] = {};
  require(cudaMalloc(&data, half * sizeof(int)));
  require(cudaMemcpyAsync(data, host, half * sizeof(int), cudaMemcpyHostToDevice));
  if (pipe(ends) != 0 || write(ends[1], "text", 4) != 4 || read(ends[0], host + half, 4) != 4) std::exit(3);
  if (M == 1) host[half / 2] = 1;  // hazard
  bump<<<1, 32>>>(data);
}

__global__ void publish(int* data, volatile int* flag) {
  *data = 1;  // hazard
  __threadfence_system();
  *flag = 1;
}

CASE(host_polls, 1) {
  int* host = pinned();
  volatile int* flag = host + 1;
  publish<<<1, 1>>>(host, flag);
  while (M == 0 && *flag == 0) continue;
  sink = *host;
}
