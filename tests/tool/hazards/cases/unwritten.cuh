// Uses of memory that nothing wrote, beside reads of it that are no use.
#pragma once

#include "case.cuh"

template <int M>
__global__ void uses(int* fresh, int* out, int written) {
  const int t = threadIdx.x, value = fresh[t];  // hazard
  if (M == 1) out[t] = value + 1;
  if (M == 2) out[t] = 2 * value;
  if (M == 3) out[t] = value & 0xff;
  if (M == 4 && value > 0) out[t] = 1;
  if (M == 5) out[value % 4 + t * 4] = 1;
  if (M == 6) atomicAdd(out, value);
  if (M == 7) atomicAdd(&fresh[32 + t], 1);  // hazard
  if (M == 8) printf("%.0d", value);
  if (M == 9) out[t] = __shfl_down_sync(~0U, value, 1) + 1;
  if (M == 10) reinterpret_cast<float*>(out)[t] = __int_as_float(value) * 0.0F;
  // What is computed and then dropped is not used.
  const int below = __shfl_up_sync(~0U, value * 3 + 1, 1);
  if (M == 0) out[t] = t <= written ? below : 0;
}
CASE(uses, 10) {
  int* fresh = unwritten();
  require(cudaMemset(fresh, 0, 20 * sizeof(int)));
  uses<M><<<1, 32>>>(fresh, zeros(), 20);
}

template <int M>
__global__ void part_of_a_word(const unsigned* words, unsigned* out, int shift) {
  const unsigned word = words[0];  // hazard
  out[0] = (word & (M == 1 ? 0x1ffffff : 0xffffff)) * 3;
  out[1] = (word << (M == 2 ? shift - 1 : shift)) + 1;
  unsigned pair = 0;
  asm("add.f16x2 %0, %1, %1;" : "=r"(pair) : "r"(word));
  out[4] = M == 5 ? pair >> 16 : pair & 0xffff;
  out[2] = __byte_perm(word, 0, M == 3 ? 0x4443 : 0x4012) + 1;
  out[3] = (__funnelshift_r(word, word, M == 4 ? shift : 0) & 0xffffff) + 1;
}
CASE(part_of_a_word, 5) {
  auto* words = unwritten<unsigned>();
  require(cudaMemset(words, 1, 3));
  part_of_a_word<M><<<1, 1>>>(words, zeros<unsigned>(), 8);
}

struct alignas(16) padded {
  char tag;
  int key;
  unsigned low : 3, high : 5;
};

__device__ __noinline__ padded with_next_key(padded value) {
  ++value.key;
  return value;
}

template <int M>
__global__ void padding(padded* first, padded* second, int* out) {
  __shared__ padded tile[32];
  const int t = threadIdx.x;
  first[t].tag = 'a';
  first[t].low = 1;
  first[t].high = t;
  if (M != 1) first[t].key = t;
  __syncthreads();
  tile[t] = with_next_key(first[31 - t]);  // hazard
  __syncthreads();
  for (int i = t; i < sizeof tile / 4; i += 32) reinterpret_cast<int*>(second)[i] = reinterpret_cast<int*>(tile)[i];
  __syncthreads();
  out[t] =
      second[t].tag + second[t].key + second[t].low + (M == 2 ? reinterpret_cast<int*>(second + t)[3] : 0);  // hazard
}
CASE(padding, 2) { padding<M><<<1, 32>>>(unwritten<padded>(), unwritten<padded>(), zeros()); }

template <int M>
__global__ void shared_tail(float* out, int count) {
  extern __shared__ float tile[];
  if (threadIdx.x < count || M == 0 || (M == 2 && blockIdx.x == 0)) tile[threadIdx.x] = 1;
  __syncthreads();
  out[global_id()] = tile[63 - threadIdx.x];  // hazard
}
CASE(shared_tail, 2) { shared_tail<M><<<2, 64, 256>>>(zeros<float>(), 63); }

template <int M>
__device__ __noinline__ int from_local_array(int count, int index) {
  int cells[16];
  for (int i = 0; i < count; ++i) cells[i] = i * index;
  return cells[index];  // hazard
}

template <int M>
__global__ void local_array(int* out, int count) {
  out[threadIdx.x] = from_local_array<M>(count + 1, threadIdx.x) + from_local_array<M>(count + 1 - M, threadIdx.x);
}
CASE(local_array, 1) { local_array<M><<<1, 16>>>(zeros(), 15); }

template <int M>
__global__ void kernel_heap(int* out, int index) {
  auto* own = static_cast<int*>(malloc(2 * sizeof(int)));
  own[index] = 1;
  out[threadIdx.x] = own[M] + 1;  // hazard
  free(own);
}
CASE(kernel_heap, 1) { kernel_heap<M><<<1, 4>>>(zeros(), 0); }

__global__ void increment_rows(int* data, int pitch) {
  ++data[blockIdx.x * pitch + threadIdx.x];  // hazard
}

CASE(copied_rows, 3) {
  int *first = unwritten(), *second = zeros();
  require(cudaMemset2D(first, 128, 0, M == 1 ? 39 : 40, M == 2 ? 2 : 3));
  require(cudaMemcpy(second + 3, first + (M == 3 ? 1 : 0), 1024, cudaMemcpyDeviceToDevice));
  increment_rows<<<3, 10>>>(second + 3, 32);
}
