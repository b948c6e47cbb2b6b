// Threads working together: warp operations, barriers, atomics, asynchronous copies and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "common.cuh"

namespace cg = cooperative_groups;

constexpr unsigned full = 0xffffffff;
constexpr int words = 8192;

__device__ unsigned global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ void mix(unsigned& into, unsigned long long value) { into = scramble(into ^ value) + (value >> 32); }

// A __shared__ variable may not have a constructor.
template <class T>
__device__ T& in_shared_memory() {
  __shared__ uint64_t storage[(sizeof(T) + 7) / 8];
  return *reinterpret_cast<T*>(storage);
}

__global__ void shuffles(const unsigned* in, unsigned* out) {
  const unsigned v = in[global_id()];
  unsigned sum = 0;
  for (int width = 1; width <= 32; width *= 2) {
    for (const int amount : {0, 1, 5, 16, 31}) {
      mix(sum, __shfl_up_sync(full, v, amount, width));
      mix(sum, __shfl_down_sync(full, v, amount, width));
      mix(sum, __shfl_xor_sync(full, v, amount, width));
      mix(sum, __shfl_sync(full, v * 0x100000001ULL, v + amount, width));
    }
  }
  out[global_id()] = sum;
}

__global__ void votes(const unsigned* in, unsigned* out) {
  const unsigned v = in[global_id()];
  unsigned sum = 0;
  for (const unsigned mask : {full, 0xffU << (threadIdx.x & 24), 0x55555555U << (threadIdx.x & 1)}) {
    int same = 0;
    mix(sum, __ballot_sync(mask, v & 1));
    mix(sum, __all_sync(mask, v % 11) + 2 * __any_sync(mask, v % 11 == 0) + 4 * __uni_sync(mask, v % 11));
    mix(sum, __match_any_sync(mask, v % 5));
    mix(sum, __match_any_sync(mask, (v % 3ULL) << 40));
    mix(sum, __match_all_sync(mask, threadIdx.x / 8, &same));
    mix(sum, same);
    mix(sum,
        __reduce_add_sync(mask, v) ^ __reduce_min_sync(mask, v) ^ __reduce_max_sync(mask, static_cast<int>(v * 99991)));
    mix(sum, __reduce_and_sync(mask, v | 0xf0f0) + __reduce_or_sync(mask, v & 0x1111) + __reduce_xor_sync(mask, v));
  }
  out[global_id()] = sum;
}

// The two sides meet in different instructions, and some lanes have gone.
__global__ void divergent_shuffles(const unsigned* in, unsigned* out) {
  if (threadIdx.x % 32 >= 30) return;
  unsigned v = in[global_id()];
  if (threadIdx.x % 2 == 0) {
    v = 3 * __shfl_xor_sync(0x3fffffff, v + 1, 1);
  } else {
    for (unsigned i = 0; i < v % 7; ++i) v = scramble(v);
    v = 5 + __shfl_xor_sync(0x3fffffff, v, 1);
  }
  out[global_id()] = v + __ballot_sync(full, v & 2);
}

// __activemask shows where lanes have come together again.
__global__ void reconvergence(const unsigned* in, unsigned* out) {
  unsigned v = in[global_id()], sum = 0;
  if (v % 3 == 0) {
    for (unsigned i = 0; i < v % 5; ++i) mix(sum, __activemask() + in[i]);
    mix(sum, __activemask());
  }
  mix(sum, __activemask());
#pragma unroll 1
  for (int i = 0; i < 6; ++i, v = scramble(v)) {
    if (v % 4 == 0) mix(sum, __activemask() + in[v % words]);
    mix(sum, __activemask());
    if (v % 13 == 0) break;
  }
  out[global_id()] = sum + __activemask();
}

__global__ void barriers(const unsigned* in, unsigned* out) {
  __shared__ unsigned box[96];
  const unsigned v = in[global_id()];
  unsigned sum = __syncthreads_count(v & 1) + 1000 * __syncthreads_and(v % 200) + 2000 * __syncthreads_or(v % 200 == 0);
  if (threadIdx.x >= 64) return;
  if (threadIdx.x >= 32) {
    box[threadIdx.x] = v;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    box[threadIdx.x] = box[63 - threadIdx.x] + 1;
  }
  __syncthreads();
  out[global_id()] = sum + box[(threadIdx.x + 7) % 64];
}

__device__ void update_all(unsigned* at, unsigned v) {
  atomicAdd(at, v);
  atomicMin(reinterpret_cast<int*>(at + 1), static_cast<int>(v * 99991));
  atomicMax(at + 2, v * 99991);
  atomicAnd(at + 3, ~(1U << v % 19));
  atomicOr(at + 4, 1U << v % 23);
  atomicXor(at + 5, v);
  atomicInc(at + 6, 37);
  atomicDec(at + 7, 41);
  atomicAdd(reinterpret_cast<unsigned long long*>(at + 8), v * 0x1234567ULL);
  atomicMin(reinterpret_cast<long long*>(at + 10), static_cast<long long>(v * 0x123456789abcdefULL));
  atomicAdd(reinterpret_cast<double*>(at + 12), v % 1000);
  atomicAdd(reinterpret_cast<float*>(at + 14), v % 100);
  atomicAdd(reinterpret_cast<__half2*>(at + 15), __floats2half2_rn(v % 2, v % 3 == 0));
  atomicAdd(reinterpret_cast<__nv_bfloat16*>(at + 16), __float2bfloat16(v % 16 == 0));
  atomicAdd(reinterpret_cast<float*>(at + 17), 1e-44F);
  for (unsigned old = 0, seen = 0; (seen = atomicCAS(at + 18, old, old + v)) != old;) old = seen;
  atomicCAS(reinterpret_cast<unsigned short*>(at + 19) + 1, static_cast<unsigned short>(0),
            static_cast<unsigned short>(9));
  atomicAdd(at + 21, atomicExch(at + 20, 7));
}

__global__ void atomics(const unsigned* in, unsigned* out) {
  __shared__ alignas(8) unsigned cells[32];
  if (threadIdx.x < 32) cells[threadIdx.x] = 0;
  __syncthreads();
  update_all(cells, in[global_id()]);
  update_all(out, in[global_id()]);
  atomicAdd(reinterpret_cast<float4*>(out + 24), make_float4(1, 2, threadIdx.x, 4));
  __syncthreads();
  if (threadIdx.x < 32) out[32 + blockIdx.x * 32 + threadIdx.x] = cells[threadIdx.x];
}

// Needs the lanes of a warp, and blocks, to make progress independently.
__global__ void spin_locks(const unsigned* in, unsigned* out) {
  while (atomicCAS(out, 0, 1) != 0) continue;
  __threadfence();
  volatile unsigned* total = out + 1;
  *total = *total + in[global_id()];
  __threadfence();
  atomicExch(out, 0);
  volatile unsigned* turn = out + 2;
  if (threadIdx.x >= 3) return;
  while (*turn != gridDim.x * 3 - 1 - (blockIdx.x * 3 + threadIdx.x)) continue;
  total[2] = total[2] * 31 + global_id();
  __threadfence();
  *turn = *turn + 1;
}

__global__ void async_groups(const unsigned* in, unsigned* out) {
  __shared__ uint4 tile[3][96];
  const uint4* source = reinterpret_cast<const uint4*>(in) + global_id();
  __pipeline_memcpy_async(&tile[0][threadIdx.x], source, 16);
  __pipeline_commit();
  __pipeline_memcpy_async(&tile[1][threadIdx.x], source + 500, 16, 5);
  __pipeline_memcpy_async(&tile[2][threadIdx.x].x, &source->z, 8);
  __pipeline_memcpy_async(&tile[2][threadIdx.x].z, &source->y, 4);
  __pipeline_commit();
  __pipeline_wait_prior(1);
  unsigned sum = tile[0][threadIdx.x].y;
  __pipeline_wait_prior(0);
  __syncthreads();
  const int other = 95 - threadIdx.x;
  out[global_id()] = sum + tile[1][other].z * 3 + tile[1][other].w + tile[2][other].y * 7 + tile[2][other].z;
}

__global__ void pipelines(const unsigned* in, unsigned* out) {
  __shared__ unsigned stages[2][96];
  auto& state = in_shared_memory<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  unsigned sum = 0;
  for (int step = 0, fetched = 0; step < 7; ++step) {
    for (; fetched < 7 && fetched < step + 2; ++fetched) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * 97 + blockIdx.x, sizeof stages[0], pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    mix(sum, stages[step % 2][95 - threadIdx.x]);
    pipe.consumer_release();
  }
  block.sync();
  cg::memcpy_async(block, stages[0], in + 3, sizeof stages[0]);
  cg::wait(block);
  out[global_id()] = sum + stages[0][95 - threadIdx.x];
}

__global__ void bulk_copies(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned tile[96];
  auto& arrived = in_shared_memory<cuda::barrier<cuda::thread_scope_block>>();
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    const int first = (round * gridDim.x + blockIdx.x) * 96;
    if (threadIdx.x == 5) cuda::memcpy_async(tile, in + first, cuda::aligned_size_t<16>(sizeof tile), arrived);
    arrived.arrive_and_wait();
    tile[threadIdx.x] += threadIdx.x;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 5) {
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 384; cp.async.bulk.commit_group;"
          "cp.async.bulk.wait_group.read 0;" ::"l"(out + first),
          "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
          : "memory");
    }
    __syncthreads();
  }
}

__global__ void groups(const unsigned* in, unsigned* out) {
  const auto block = cg::this_thread_block();
  const auto eight = cg::tiled_partition<8>(block);
  const unsigned v = in[global_id()];
  const auto same = cg::labeled_partition(cg::tiled_partition<32>(block), v % 3);
  const unsigned results[] = {cg::reduce(eight, v, cg::plus<unsigned>()),
                              eight.shfl_up(v, 2),
                              cg::inclusive_scan(cg::tiled_partition<32>(block), v),
                              static_cast<unsigned>(same.size() * 100 + same.thread_rank()),
                              cg::reduce(same, v, cg::greater<unsigned>()),
                              cg::reduce(cg::tiled_partition<64>(block), v, cg::plus<unsigned>())};
  for (int i = 0; i < 6; ++i) out[(i + 1) * 1024 + global_id()] = results[i];
  unsigned sum = v;
  out[global_id()] = sum;
  const auto grid = cg::this_grid();
  for (int round = 0; round < 3; ++round) {
    grid.sync();
    mix(sum, out[(global_id() + 333) % grid.size()]);
    grid.sync();
    out[global_id()] = sum;
  }
}

int main() {
  unsigned* in = random_array<unsigned>(words, 1000000);
  unsigned* out = random_array<unsigned>(words, 1);
#define RUN(kernel)                                    \
  check(cudaMemset(out, 0, words * sizeof(unsigned))); \
  (kernel)<<<5, 96>>>(in, out);                        \
  print_digest(#kernel, out, words)
  RUN(shuffles);
  RUN(votes);
  RUN(divergent_shuffles);
  RUN(reconvergence);
  RUN(barriers);
  RUN(atomics);
  RUN(spin_locks);
  RUN(async_groups);
  RUN(pipelines);
  RUN(bulk_copies);
  void* arguments[] = {static_cast<void*>(&in), static_cast<void*>(&out)};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(groups), 6, 128, arguments));
  // Built with -G by CUDA 13.0, the rounds of grid.sync() give an H100 a result that changes under compute-sanitizer
  // and is not the one that the code describes, so there is nothing to record. The cause is not known.
#if !defined(__CUDACC_DEBUG__)
  print_digest("groups", out, 6 * 128);
#endif
  for (int i = 1; i < 7; ++i) print_digest("groups", out + i * 1024, 6 * 128);
}
