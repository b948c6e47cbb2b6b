// Races that barriers, warp operations and atomics prevent.
#pragma once

#include <cooperative_groups.h>

#include "case.cuh"

template <int M>
__global__ void tree_sum(const int* in, int* out) {
  __shared__ int part[256];
  const int t = threadIdx.x;
  part[t] = in[global_id()];  // hazard
  M == 1 ? void() : M == 2 ? __syncwarp() : __syncthreads();
  for (int gap = 128; gap > 0; gap /= 2) {
    if (t < gap) part[t] += part[t + gap];  // hazard
    if (gap > 32) M == 3 ? __threadfence_block() : M == 4 ? __syncwarp() : __syncthreads();
    if (gap <= 32 && M != 5) __syncwarp();
  }
  if (t == 0) out[M == 6 ? 0 : blockIdx.x] = part[0] + blockIdx.x;  // hazard
}
CASE(tree_sum, 6) { tree_sum<M><<<3, 256>>>(zeros(), zeros()); }

// The tiles are all equal, so no mutant changes a result.
template <int M>
__global__ void tile_loop(const int* in, int* out, int tiles) {
  __shared__ int tile[8][9];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    tile[threadIdx.y][threadIdx.x] = in[i * 64 + threadIdx.y * 8 + threadIdx.x];  // hazard
    if (M != 1) __syncthreads();
    for (int k = 0; k < 8; ++k) sum += tile[k][threadIdx.y];
    if (M != 2) __syncthreads();
  }
  out[threadIdx.y * 8 + threadIdx.x] = sum;
}
CASE(tile_loop, 2) { tile_loop<M><<<1, dim3(8, 8)>>>(zeros(), zeros(), 3); }

template <int M>
__global__ void scan_in_global(int* data) {
  int* own = data + blockIdx.x * (M == 3 ? 63 : 64);
  for (int gap = 1; gap < 64; gap *= 2) {
    const int left = threadIdx.x >= gap ? own[threadIdx.x - gap] : 1;
    if (M != 1) (void)__syncthreads_count(left);
    own[threadIdx.x] += left;  // hazard
    if (M != 2) (void)__syncthreads_or(left);
  }
}
CASE(scan_in_global, 3) { scan_in_global<M><<<2, 64>>>(zeros()); }

template <int M>
__global__ void warp_halves(int* out) {
  __shared__ volatile int cell[32];
  const int t = threadIdx.x;
  const unsigned half = t < 16 ? 0xffff : 0xffff0000, quarter = 0xff << t / 8 * 8;
  cell[t] = t;  // hazard
  __syncwarp(M == 1 ? quarter : half);
  int sum = cell[t ^ 15];
  sum += M == 2 ? 0 : __shfl_xor_sync(half, sum, 1);
  cell[t] = sum;  // hazard
  sum += __ballot_sync(M == 3 ? half : ~0U, sum);
  out[t] = sum + cell[31 - t];
}
CASE(warp_halves, 3) { warp_halves<M><<<1, 32>>>(zeros()); }

// Lane 2 meets only lane 1, which has met lane 0.
template <int M>
__global__ void warp_relay(int* data) {
  const int t = threadIdx.x;
  if (t == 0) data[0] = 1;  // hazard
  if (t < 2 && M != 1) __syncwarp(0b011);
  if (t > 0 && M != 2) __syncwarp(0b110);
  if (t == 2) data[1] = data[0];
}
CASE(warp_relay, 2) { warp_relay<M><<<1, 3>>>(zeros()); }

template <int M>
__global__ void neighbouring_bytes(char* data, int* out) {
  data[global_id()] = 1;  // hazard
  if (M == 1 && global_id() == 70) data[69] = 2;
  if (M == 2 && global_id() == 0) *out = reinterpret_cast<short*>(data)[0];
  if (M == 3 && global_id() == 127) *out = reinterpret_cast<int4*>(data)[0].w;
}
CASE(neighbouring_bytes, 3) { neighbouring_bytes<M><<<2, 64>>>(zeros<char>(), zeros()); }

// Many threads read a word, and only one of them, or a later one, writes it.
template <int M>
__global__ void one_writer(int* data, int* out) {
  __shared__ int word;
  if (threadIdx.x == 0) word = 1;
  __syncthreads();
  out[global_id()] = word + data[0];  // hazard
  if (M != 1 && M != 2) __syncthreads();
  if (threadIdx.x == (M == 2 ? 0 : 255)) word = 2;
  if (M >= 3 && global_id() == (M == 3 ? 0 : M == 4 ? 1000 : 2047)) data[0] = 1;
  __syncthreads();
  out[global_id()] += word;
}
CASE(one_writer, 5) { one_writer<M><<<8, 256>>>(zeros(), zeros()); }

template <int M>
__global__ void histogram(const int* in, int* counts) {
  __shared__ int own[16];
  const int t = threadIdx.x, bin = (t + in[t]) % 16;
  if (t < 16) own[t] = 0;  // hazard
  if (M != 1) __syncthreads();
  M == 2 ? own[bin]++ : atomicAdd_block(&own[bin], 1);  // hazard
  if (M != 3) __syncthreads();
  if (t >= 16) return;
  if (M == 4) counts[t] += own[t];                      // hazard
  if (M == 5) atomicAdd_block(&counts[t], own[t]);      // hazard
  if (M != 4 && M != 5) atomicAdd(&counts[t], own[t]);  // hazard
  if (M == 6 && blockIdx.x == 3) counts[100 + t] = counts[t];
  if (M == 7 && blockIdx.x == 0) counts[t] = 0;
}
CASE(histogram, 7) { histogram<M><<<4, 128>>>(zeros(), zeros()); }

template <int M>
__global__ void running_maximum(int* best, unsigned long long* sum) {
  const int own = global_id() % 7;
  if (M == 1 && *best < own) *best = own;           // hazard
  if (M != 2 || *best < own) atomicMax(best, own);  // hazard
  // The programming guide's loop, whose first guess is a plain load.
  unsigned long long seen = *sum, assumed = 0;
  do {
    assumed = seen;
    seen = atomicCAS(sum, assumed, assumed + own);
  } while (seen != assumed);
}
CASE(running_maximum, 2) { running_maximum<M><<<2, 64>>>(zeros(), zeros<unsigned long long>()); }

template <int M>
__global__ void same_value(int* any, int* out) {
  __shared__ int found;
  found = M == 1 ? threadIdx.x / 32 : M == 2 ? threadIdx.x % 2 : gridDim.x;  // hazard
  *any = M == 3 ? blockIdx.x / 199 : 1;                                      // hazard
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = found;
}
CASE(same_value, 3) { same_value<M><<<200, 64>>>(zeros(), zeros()); }

// Each thread reads back what it has stored itself, unless it leaves that to the others.
template <int M>
__global__ void same_value_read_back(volatile int* word, int* out) {
  if (global_id() != (M == 1 ? 0 : M == 2 ? 127 : -1)) *word = M == 3 ? blockIdx.x : 5;  // hazard
  out[global_id()] = *word;
}
CASE(same_value_read_back, 3) { same_value_read_back<M><<<2, 64>>>(zeros(), zeros()); }

template <int M>
__global__ void named_barriers(int* out) {
  __shared__ int slot[32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int round = 0; round < 2; ++round) {
    if (warp == 0) {
      if (M == 1) asm volatile("bar.arrive 1, 64;" ::: "memory");
      slot[lane] = round;  // hazard
      if (M != 1) asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else if (warp == 1) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      if (M == 2) asm volatile("bar.arrive 2, 64;" ::: "memory");
      out[round * 32 + lane] = slot[lane];
      if (M != 2) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  if (M == 3 && warp == 2) out[64 + lane] = slot[lane];
}
CASE(named_barriers, 3) { named_barriers<M><<<1, 96>>>(zeros()); }

template <int M>
__global__ void grid_sync(int* data) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < 3; ++round) {
    data[global_id()] = round;  // hazard
    M == 1 ? __syncthreads() : grid.sync();
    data[256 + global_id()] += data[255 - global_id()];
    M == 2 ? __threadfence() : grid.sync();
  }
}
CASE(grid_sync, 2) {
  int* data = zeros();
  void* arguments[] = {static_cast<void*>(&data)};
  require(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid_sync<M>), 4, 64, arguments));
}

template <int M>
__global__ void branch_barriers(int* data, int rounds) {
  if (threadIdx.x < (M == 1 ? 32 : M == 2 ? 5 : 64)) {
    for (int i = 0; i < rounds; ++i) data[i * 64 + threadIdx.x] = i;
    __syncthreads();  // hazard
  } else {
    __syncthreads();
    data[1000 + threadIdx.x] = 1;
  }
  if (threadIdx.x >= 40) return;
  __syncthreads();
}
CASE(branch_barriers, 2) { branch_barriers<M><<<1, 64>>>(zeros(), 3); }

__device__ __noinline__ void wait_for_block() {
  __syncthreads();  // hazard
}

template <int M>
__global__ void called_barriers(int* data) {
  if (threadIdx.x < (M == 1 ? 32 : 64)) {
    data[threadIdx.x] = 1;
    wait_for_block();
  } else {
    wait_for_block();
    data[threadIdx.x] = 2;
  }
}
CASE(called_barriers, 1) { called_barriers<M><<<1, 64>>>(zeros()); }

template <int M>
__global__ void read_only_cache(int* data, int* other) {
  const int t = threadIdx.x;
  other[t] = __ldg(&other[t]) + __ldg(&data[M == 2 ? 63 - t : 64 + t]);  // hazard
  __syncthreads();
  data[t] = t;  // hazard
  __syncthreads();
  other[64 + t] = M == 1 ? __ldg(&data[63 - t]) : data[63 - t];
}
CASE(read_only_cache, 2) { read_only_cache<M><<<1, 64>>>(zeros(), zeros()); }
