// Kernels whose machine code accesses memory differently from their PTX.
#include <cuda_pipeline.h>

#include "harness.cuh"

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void ends_of_vector(const float4* in, float* out) {
  const float4 v = in[thread_id()];
  out[thread_id()] = v.x + v.w;
}
__global__ void three_of_four(const float4* in, float* out) {
  __shared__ float4 tile[128];
  tile[threadIdx.x] = in[thread_id()];
  __syncthreads();
  const float4 v = tile[threadIdx.x ^ 5], w = tile[threadIdx.x ^ 9], u = tile[127 - threadIdx.x];
  out[thread_id()] = v.x + v.y + v.z + w.y + w.w + u.z;
}
template <class T, int Count>
__global__ void adjacent_shared(const T* in, T* out) {
  __shared__ T tile[128 * Count];
  for (int i = 0; i < Count; ++i) tile[threadIdx.x * Count + i] = in[i * 128 + thread_id()];
  __syncthreads();
  T sum = 0;
  for (int i = 0; i < Count; ++i) sum += tile[(127 - threadIdx.x) * Count + i] * (i + 1);
  out[thread_id()] = sum;
}
__global__ void long_shared_loop(const float* in, float* out) {
  __shared__ float tile[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) tile[i] = in[i];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 1024; ++i) sum += fabsf(tile[i] - threadIdx.x);
  out[thread_id()] = sum;
}
__global__ void repeated_load(const float* __restrict__ in, float* out) {
  float sum = __ldg(in + thread_id());
  if (sum > 3) sum += __ldg(in + thread_id()) * __ldg(in + thread_id() + 1);
  out[thread_id()] = sum;
}
__global__ void small_array(const int* in, float* out) {
  float items[4];
  for (int i = 0; i < 4; ++i) items[i] = in[thread_id() + i * 128];
  out[thread_id()] = items[in[thread_id()] & 3];
}
__global__ void __launch_bounds__(1024, 2) spilling(const float* in, float* out, int rounds) {
  float state[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) state[i] = in[i * 128 + thread_id()];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 48; ++i) state[i] = state[i] * state[(i + 7) % 48] + state[(i + 19) % 48];
  }
#pragma unroll
  for (int i = 0; i < 48; ++i) out[i * 128 + thread_id()] = state[i];
}
__device__ __noinline__ float sum_of(const float* items, int count, int stride) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += items[i * stride];
  return sum;
}
__global__ void generic_pointers(const float* in, float* out, int count) {
  __shared__ float tile[512];
  float own[16];
  for (int i = 0; i < 16; ++i) own[i] = i * threadIdx.x;
  for (int i = threadIdx.x; i < 512; i += blockDim.x) tile[i] = in[i];
  __syncthreads();
  out[thread_id()] =
      sum_of(in + thread_id(), count, 128) + sum_of(tile + 2 * threadIdx.x, count, 1) + sum_of(own, count, 1);
}
__device__ int descend(const int* next, int at, int depth) {
  return depth == 0 ? at : descend(next, next[at], depth - 1) ^ descend(next, next[at + 1], depth - 1) * 3;
}
__global__ void recursive(const int* next, int* out, int depth) {
  out[thread_id()] = descend(next, thread_id(), depth);
}
__global__ void pipelined(const float4* in, float4* out, int tiles) {
  __shared__ float4 stage[2][128];
  __pipeline_memcpy_async(&stage[0][threadIdx.x], in + threadIdx.x, 16);
  __pipeline_commit();
  for (int tile = 0; tile < tiles; ++tile) {
    if (tile + 1 < tiles)
      __pipeline_memcpy_async(&stage[~tile & 1][threadIdx.x], in + (tile + 1) * 128 + threadIdx.x, 16);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    out[tile * 128 + threadIdx.x] = stage[tile & 1][127 - threadIdx.x];
    __syncthreads();
  }
}
__global__ void guarded_shared(const int* in, int* out) {
  __shared__ int tile[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) tile[i] = in[i];
  __syncthreads();
  const int key = in[thread_id()];
  out[thread_id()] = key % 8 == 0 ? tile[key % 1024] : threadIdx.x == 3 ? tile[0] : key;
}

int main() {
  constexpr int size = 16384;
  float* in = random_array<float>(size, 10);
  float* out = random_array<float>(size, 1);
  int* keys = random_array<int>(size, 4096);
  ends_of_vector<<<4, 128>>>((float4*)in, out);
  three_of_four<<<4, 128>>>((float4*)in, out);
  adjacent_shared<float, 2><<<4, 128>>>(in, out);
  adjacent_shared<float, 3><<<4, 128>>>(in, out);
  adjacent_shared<float, 6><<<4, 128>>>(in, out);
  adjacent_shared<float, 8><<<4, 128>>>(in, out);
  adjacent_shared<double, 4><<<4, 128>>>((double*)in, (double*)out);
  adjacent_shared<short, 8><<<4, 128>>>((short*)keys, (short*)out);
  adjacent_shared<unsigned char, 16><<<4, 128>>>((unsigned char*)keys, (unsigned char*)out);
  long_shared_loop<<<1, 128>>>(in, out);
  repeated_load<<<4, 128>>>(in, out);
  small_array<<<4, 128>>>(keys, out);
  spilling<<<1, 128>>>(in, out, 9);
  generic_pointers<<<2, 128>>>(in, out, 11);
  recursive<<<2, 128>>>(keys, (int*)out, 3);
  pipelined<<<1, 128>>>((float4*)in, (float4*)out, 9);
  guarded_shared<<<4, 128>>>(keys, (int*)out);
  check(cudaDeviceSynchronize());
}
