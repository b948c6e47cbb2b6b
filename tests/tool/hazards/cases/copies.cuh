// mbarriers, asynchronous copies, and the proxy fences of bulk copies.
#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "case.cuh"

using block_barrier = cuda::barrier<cuda::thread_scope_block>;

// For a type with a constructor, which a __shared__ variable may not have.
template <class T>
__device__ T& shared_object() {
  alignas(T) __shared__ char bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

__device__ inline unsigned in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline void fence_shared_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void fence_global_proxy() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

__device__ inline void bulk_load(void* to, const void* from, unsigned bytes, block_barrier& done) {
  asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(in_shared(&done)), "r"(bytes));
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(in_shared(to)), "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(in_shared(&done))
               : "memory");
}

template <int M>
__global__ void split_barrier(int* out) {
  auto& barrier = shared_object<block_barrier>();
  __shared__ int cell[64];
  if (threadIdx.x == 0) init(&barrier, 64);  // hazard
  if (M != 4) __syncthreads();
  for (int round = 0; round < 2; ++round) {
    if (M != 1) cell[threadIdx.x] = round;  // hazard
    auto token = barrier.arrive();
    if (M == 1) cell[threadIdx.x] = round;  // hazard
    if (M == 2) out[threadIdx.x] += cell[63 - threadIdx.x];
    barrier.wait(cuda::std::move(token));
    out[threadIdx.x] += cell[63 - threadIdx.x];
    if (M != 3) barrier.arrive_and_wait();
  }
}
CASE(split_barrier, 4) { split_barrier<M><<<1, 64>>>(zeros()); }

template <int M>
__global__ void copy_groups(int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  for (int round = 0; round < 2; ++round) {
    __pipeline_memcpy_async(&tile[t], &in[round * 32 + t], sizeof(int));  // hazard
    __pipeline_commit();
    if (M == 3) in[round * 32 + 31 - t] = 1;
    __pipeline_wait_prior(0);
    if (M != 1) __syncthreads();
    out[t] += tile[31 - t];
    if (M != 2) __syncthreads();
  }
}
CASE(copy_groups, 3) { copy_groups<M><<<1, 32>>>(zeros(), zeros()); }

template <int M>
__global__ void block_pipeline(const int* in, int* out) {
  __shared__ alignas(16) int tiles[2][64];
  auto& state = shared_object<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < 5; ++used) {
    for (; fetched < 5 && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * 64, cuda::aligned_size_t<16>(256), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    if (M == 1) pipeline.consumer_release();
    out[threadIdx.x] += tiles[used % 2][threadIdx.x % 32];  // hazard
    if (M != 1) pipeline.consumer_release();
  }
}
CASE(block_pipeline, 1) { block_pipeline<M><<<1, 64>>>(zeros(), zeros()); }

// cuda::memcpy_async makes a bulk copy of this, and asks for no proxy fence.
template <int M>
__global__ void toolkit_bulk_copy(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  auto& barrier = shared_object<block_barrier>();
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, 64);
  block.sync();
  for (int round = 0; round < 3; ++round) {
    cuda::memcpy_async(block, tile, in + round * 64, cuda::aligned_size_t<16>(256), barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] += tile[threadIdx.x]++;
    block.sync();
  }
}
CASE(toolkit_bulk_copy, 0) { toolkit_bulk_copy<M><<<1, 64>>>(zeros(), zeros()); }

template <int M>
__global__ void bulk_round_trip(int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ alignas(16) int results[64];
  auto& barrier = shared_object<block_barrier>();
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 64);
  in[t] = t;  // hazard
  M == 1 ? fence_shared_proxy() : fence_global_proxy();
  __syncthreads();
  for (int round = 0; round < 2; ++round) {
    if (t == 0) bulk_load(tile, in, sizeof tile, barrier);
    barrier.arrive_and_wait();
    if (M == 2) fence_shared_proxy();
    const int value = tile[63 - t];  // hazard
    if (M == 3) fence_shared_proxy();
    results[t] = value;  // hazard
    if (M < 2) fence_shared_proxy();
    if (M == 4 && t < 32) fence_shared_proxy();
    if (M == 5) fence_global_proxy();
    __syncthreads();
    if (t == 0) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
                   :
                   : "l"(__cvta_generic_to_global(out + round * 64)), "r"(in_shared(results))
                   : "memory");
      asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
    }
    __syncthreads();
  }
}
CASE(bulk_round_trip, 5) { bulk_round_trip<M><<<1, 64>>>(zeros(), zeros()); }

// The thread that issues the copy fences for all, after the barrier.
template <int M>
__global__ void bulk_refill(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  auto& barrier = shared_object<block_barrier>();
  if (threadIdx.x == 0) init(&barrier, 64);
  for (int round = 0; round < 2; ++round) {
    __syncthreads();
    if (threadIdx.x == 0 && M != 1) fence_shared_proxy();
    if (threadIdx.x == 0) bulk_load(tile, in, sizeof tile, barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] += tile[threadIdx.x];  // hazard
  }
}
CASE(bulk_refill, 1) { bulk_refill<M><<<1, 64>>>(zeros(), zeros()); }
