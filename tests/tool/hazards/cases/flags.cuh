// Races that fences, flags and locks prevent.
#pragma once

#include <cuda/atomic>

#include "case.cuh"

// A fence of device scope, which one mutant deletes and the next narrows to the block.
template <int M, int Deleted>
__device__ void device_fence() {
  M == Deleted ? void() : M == Deleted + 1 ? __threadfence_block() : __threadfence();
}

template <int M>
__global__ void message(int* data, int* flag, int sender) {
  if (blockIdx.x == sender) {
    data[0] = 1;  // hazard
    device_fence<M, 1>();
    if (M == 7) data[0] = 2;                                   // hazard
    M == 5 ? atomicExch_block(flag, 1) : atomicExch(flag, 1);  // hazard
  } else {
    while ((M == 6 ? atomicAdd_block(flag, 0) : atomicAdd(flag, 0)) == 0) continue;  // hazard
    device_fence<M, 3>();
    data[1] = data[0];
  }
}
CASE(message_forwards, 7) { message<M><<<2, 1>>>(zeros(), zeros(), 0); }
CASE(message_backwards, 7) { message<M><<<2, 1>>>(zeros(), zeros(), 1); }

template <int M>
__device__ void meet_all_blocks(int* arrivals, int round) {
  if (M != 1) __syncthreads();
  if (threadIdx.x == 0) {
    device_fence<M, 2>();
    atomicAdd(arrivals, 1);
    while (atomicAdd(arrivals, 0) < round * gridDim.x) continue;
    device_fence<M, 4>();
  }
  __syncthreads();
}

template <int M>
__global__ void own_grid_barrier(int* data, int* arrivals) {
  for (int round = 0, met = 0; round < 3; ++round) {
    data[global_id()] = round;  // hazard
    meet_all_blocks<M>(arrivals, ++met);
    data[256 + global_id()] += data[255 - global_id()];
    if (M != 6) meet_all_blocks<0>(arrivals, ++met);
  }
}
CASE(own_grid_barrier, 6) { own_grid_barrier<M><<<4, 64>>>(zeros(), zeros()); }

template <int M>
__global__ void volatile_flag(volatile int* data, volatile int* flag) {
  if (blockIdx.x == 1) {
    data[0] = data[1] + 1;  // hazard
    device_fence<M, 1>();
    if (M == 3) data[3] = data[2];  // hazard
    *flag = 1;
  } else {
    while (*flag == 0) continue;
    data[2] = data[0];
    *flag = 0;
  }
}
CASE(volatile_flag, 3) { volatile_flag<M><<<2, 1>>>(zeros(), zeros()); }

template <int M>
__global__ void flag_in_shared(int* out) {
  __shared__ int data;
  __shared__ volatile int flag;
  if (threadIdx.x == 0) flag = data = 0;
  __syncthreads();
  if (threadIdx.x == 40) {
    data = 1;  // hazard
    if (M != 1) __threadfence_block();
    flag = 1;
  } else if (threadIdx.x < 4) {
    while (flag == 0) continue;
    if (M != 2) __threadfence_block();
    out[threadIdx.x] = data;
  }
}
CASE(flag_in_shared, 2) { flag_in_shared<M><<<1, 64>>>(zeros()); }

template <int M>
__global__ void acquire_chain(int* data, int* flags) {
  using flag = cuda::atomic_ref<int, M == 3 ? cuda::thread_scope_block : cuda::thread_scope_device>;
  const int turn = gridDim.x - 1 - blockIdx.x;
  while (threadIdx.x == 0 && turn > 0 &&
         flag(flags[turn - 1]).load(M == 1 ? cuda::memory_order_relaxed : cuda::memory_order_acquire) == 0) {
  }
  if (M != 4) __syncthreads();
  data[threadIdx.x] += turn;  // hazard
  if (M != 5) __syncthreads();
  if (threadIdx.x == 0) flag(flags[turn]).store(1, M == 2 ? cuda::memory_order_relaxed : cuda::memory_order_release);
}
CASE(acquire_chain, 5) { acquire_chain<M><<<5, 64>>>(zeros(), zeros()); }

// The data passes through a flag of block scope, and then through one of device scope.
template <int M>
__global__ void two_scopes(int* data, int* flags) {
  if (global_id() == 0) {
    data[0] = 1;  // hazard
    if (M != 1) __threadfence_block();
    atomicExch_block(&flags[0], 1);
  } else if (global_id() == 32) {
    while (atomicAdd_block(&flags[0], 0) == 0) continue;
    device_fence<M, 2>();
    atomicExch(&flags[1], 1);
  } else if (global_id() == 64) {
    while (atomicAdd(&flags[1], 0) == 0) continue;
    device_fence<M, 4>();
    data[0] = 2;
  }
}
CASE(two_scopes, 5) { two_scopes<M><<<2, 64>>>(zeros(), zeros()); }

template <int M, class Partial>
__global__ void last_block(Partial* partial, int* tickets, int* out) {
  __shared__ bool is_last;
  partial[global_id()] = 1;  // hazard
  if (M != 3) __syncthreads();
  if (threadIdx.x == 0) {
    device_fence<M, 1>();
    is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
    if (!cuda::std::is_volatile_v<Partial>) device_fence<M, 4>();
  }
  __syncthreads();
  if (!is_last) return;
  int sum = 0;
  for (int block = 0; block < gridDim.x; ++block) sum += partial[block * blockDim.x + threadIdx.x];
  out[threadIdx.x] = sum;
  if (threadIdx.x == 0) *tickets = 0;
}
CASE(last_block, 5) { last_block<M, int><<<20, 64>>>(zeros(), zeros(), zeros()); }
CASE(last_block_volatile, 3) { last_block<M, volatile int><<<20, 64>>>(zeros(), zeros(), zeros()); }

// Of many readers, one in the middle reads again after its fence.
template <int M>
__global__ void last_block_overwrites(volatile int* data, int* tickets, int* out) {
  out[blockIdx.x] = data[0];
  __threadfence();
  if (M == 1 && blockIdx.x == 50) out[blockIdx.x] += data[0];  // hazard
  if (atomicAdd(tickets, 1) != gridDim.x - 1) return;
  __threadfence();
  data[0] = 1;
}
CASE(last_block_overwrites, 1) { last_block_overwrites<M><<<100, 1>>>(zeros(), zeros(), zeros()); }

template <int M>
__device__ void add_under_lock(int* lock, volatile int* total) {
  while ((M == 5 ? atomicCAS_block(lock, 0, 1) : atomicCAS(lock, 0, 1)) != 0) continue;  // hazard
  total[1 + global_id()] = 1;  // the thread's own, which needs no fence
  device_fence<M, 1>();
  *total = *total + 1;  // hazard
  device_fence<M, 3>();
  atomicExch(lock, 0);
}

// Only one block has the fault, so the order in which they take the lock may hide it from happens-before.
template <int M>
__global__ void lock(int* locks, int* total, int faulty) {
  blockIdx.x == faulty ? add_under_lock<M>(locks + (M == 6 ? 1 : 0), total) : add_under_lock<0>(locks, total);
}
CASE(lock_first, 6) { lock<M><<<3, 1>>>(zeros(), zeros(), 0); }
CASE(lock_last, 6) { lock<M><<<3, 1>>>(zeros(), zeros(), 2); }
CASE(lock_in_every_lane, 6) { lock<M><<<2, 40>>>(zeros(), zeros(), 1); }

// A swap that claims a slot for good is no lock, and needs no fence.
template <int M>
__global__ void claim_slots(int* keys, int* values) {
  int slot = global_id() % 8;
  while (atomicCAS(&keys[slot], 0, global_id() + 1) != 0) ++slot;
  values[M == 1 ? slot / 2 : slot] = global_id();  // hazard
  __threadfence();
}
CASE(claim_slots, 1) { claim_slots<M><<<2, 64>>>(zeros(), zeros()); }

template <int M>
__global__ void volatile_data(volatile int* data) {
  if (blockIdx.x == 0) data[0] = 1;  // hazard
  if (blockIdx.x == 1)
    M == 1 ? data[0] = 2 : M == 2 ? data[1] = data[0] : atomicExch(const_cast<int*>(data) + (M == 3 ? 0 : 1), 2);
}
CASE(volatile_data, 3) { volatile_data<M><<<2, 1>>>(zeros()); }

template <class Flag>
__global__ void stop_early(Flag* found, int* out) {
  if (*found != 0) return;  // hazard
  if (global_id() == 70) *found = 1;
  out[global_id()] = 1;
}
CASE(stop_early, 1) { stop_early<cuda::std::conditional_t<M == 0, volatile int, int>><<<3, 64>>>(zeros(), zeros()); }
