// Whole products as people write them. With an argument, one has that mistake, which shows on the line that names it.
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "numbers.cuh"

// clang-format off
#define MISTAKES(X) \
  X(unloaded_stage) X(early_release) X(early_use) X(unfenced_store) \
  X(unfenced_tile) X(unshared_tile) X(overwritten_tile) X(unwritten_row) \
  X(unshared_rows) X(unwritten_column) X(unwritten_padding) X(misaligned_fragment) X(unwritten_total)
// clang-format on
#define AS_NAME(name) name,
#define AS_TEXT(name) #name,
enum mistake { MISTAKES(AS_NAME) none };

#define PTX(text, ...) asm volatile(text ";" ::__VA_ARGS__ : "memory")
#define FOUR(as, x, i) as((x)[i]), as((x)[(i) + 1]), as((x)[(i) + 2]), as((x)[(i) + 3])

__device__ uint32_t shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void await(const uint64_t* mbarrier, int parity) {
  asm volatile(
      "{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p,[%0],%1; @!p bra again;}" ::"r"(shared(mbarrier)),
      "r"(parity)
      : "memory");
}

// Rows of 128 swizzled bytes, or else 8 x 8 tiles in pairs along K.
__device__ uint64_t descriptor(const void* tile, bool is_swizzled) {
  return (shared(tile) & 0x3ffff) >> 4 | (is_swizzled ? 1ULL << 62 | 64ULL << 32 : 16ULL << 32 | 8 << 16);
}

__device__ void multiply(float (&d)[8], uint64_t a, uint64_t b) {
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7},%8,%9,1,1,1,0,0;"
      : FOUR("+f", d, 0), FOUR("+f", d, 4)
      : "l"(a), "l"(b));
}

template <int Left>
__device__ void finish(float (&d)[8]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %8;"
               : FOUR("+f", d, 0), FOUR("+f", d, 4)
               : "n"(Left)
               : "memory");
}

__device__ uint32_t two_halves(float low, float high) {
  return __half_as_ushort(__float2half(low)) | uint32_t{__half_as_ushort(__float2half(high))} << 16;
}

constexpr int rows = 100, columns = 40, depth = 328, stages = 2, steps = (depth + 63) / 64;

// One warp loads tiles, and a warpgroup multiplies them. As in CUTLASS, one of its threads hands a stage back.
__global__ void pipeline(const __grid_constant__ CUtensorMap a_map, const __grid_constant__ CUtensorMap b_map,
                         const __grid_constant__ CUtensorMap d_map, mistake made) {
  __shared__ alignas(1024) half a[stages][64 * 64], b[stages][16 * 64], result[64][16];
  __shared__ uint64_t full[stages], empty[stages];
  const int thread = threadIdx.x, row = blockIdx.x * 64, column = blockIdx.y * 16;
  if (thread < stages) PTX("mbarrier.init.shared.b64 [%0],1", "r"(shared(full + thread)));
  if (thread < stages) PTX("mbarrier.init.shared.b64 [%0],1", "r"(shared(empty + thread)));
  PTX("fence.proxy.async");
  __syncthreads();
#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0],[%1,{%2,%3}],[%4]"
  for (int step = 0; thread == 128 && step < steps; ++step) {
    const uint32_t stage = step % stages, signal = shared(full + stage);
    await(empty + stage, (step / stages + 1) % 2);
    PTX("mbarrier.arrive.expect_tx.shared.b64 _,[%0],%1", "r"(signal), "n"(sizeof a[0] + sizeof b[0]));
    PTX(LOAD, "r"(shared(a[stage])), "l"(&a_map), "r"(step * 64), "r"(row), "r"(signal));  // early_release
    PTX(LOAD, "r"(shared(b[stage])), "l"(&b_map), "r"(step * 64), "r"(column), "r"(signal));
  }
  if (thread >= 128) return;

  float d[8] = {};
  for (int step = 0; step < steps; ++step) {
    const int stage = step % stages, done = made == early_release ? step : step - 1;
    if (made != unloaded_stage || step != 1) await(full + stage, step / stages % 2);
    for (int k = 0; k < 64; k += 16) {
      multiply(d, descriptor(a[stage] + k, true), descriptor(b[stage] + k, true));  // unloaded_stage
    }
    if (made == early_release && thread == 0) PTX("mbarrier.arrive.shared.b64 _,[%0]", "r"(shared(empty + stage)));
    made == early_release ? finish<0>(d) : finish<1>(d);
    if (done < 0 || done == step || thread != 0) continue;
    uint32_t mapped;
    asm("mapa.shared::cluster.u32 %0,%1,0;" : "=r"(mapped) : "r"(shared(empty + done % stages)));
    PTX("mbarrier.arrive.shared::cluster.b64 _,[%0]", "r"(mapped));
  }
  if (made != early_use) finish<0>(d);
  uint32_t pairs[4];
  for (int i = 0; i < 4; ++i) pairs[i] = two_halves(d[2 * i], d[2 * i + 1]);  // early_use
  const half* own = &result[thread / 32 * 16 + thread % 16][thread % 32 / 16 * 8];
  PTX("stmatrix.sync.aligned.m8n8.x4.b16 [%0],{%1,%2,%3,%4}", "l"(own), FOUR("r", pairs, 0));  // unfenced_store
  if (made != unfenced_store) PTX("fence.proxy.async.shared::cta");
  PTX("bar.sync 1,128");
  if (thread >= 32) return;  // As in CUTLASS, a whole warp issues the one store.
  PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0,{%1,%2}],[%3]", "l"(&d_map), "r"(column), "r"(row),
      "r"(shared(result)));
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0");
}

// Threads fill the tiles, but only the first 50 rows of A. The others' results are dropped.
__global__ void own_tiles(const half* in, float* out, mistake made) {
  __shared__ alignas(128) half a[64 * 16], b[16 * 16];
  const int thread = threadIdx.x;
  for (int i = thread; i < 64 * 16; i += 128) {
    if (i / 128 * 8 + i / 8 % 8 < 50) a[i] = in[i];
  }
  for (int i = thread; i < 16 * 16; i += 128) b[i] = in[1024 + i];  // unfenced_tile, unshared_tile
  if (made != unfenced_tile) PTX("fence.proxy.async.shared::cta");
  if (made != unshared_tile) __syncthreads();
  float d[8] = {};
  multiply(d, descriptor(a, false), descriptor(b, false));       // unwritten_row
  if (made == overwritten_tile && thread == 70) b[201] = in[0];  // overwritten_tile
  finish<0>(d);
  for (int i = 0; i < 8; ++i) {
    const int row = thread / 32 * 16 + thread % 32 / 4 + (i & 2) * 4;
    if (row < (made == unwritten_row ? 51 : 50)) out[thread * 8 + i] = d[i];
  }
}

// B has five columns, and reaches mma through movmatrix. The integers' K is padded with zeros in B alone.
__global__ void one_warp(const half* in, float* out, mistake made) {
  __shared__ alignas(16) half a[16][24], b[8][8];
  __shared__ alignas(16) uint32_t bytes[8][4];
  const int lane = threadIdx.x % 32;
  for (int i = threadIdx.x; i < 16 * 8; i += 64) a[i / 8][i % 8] = in[i];  // unshared_rows
  if (made != unshared_rows) __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int i = lane; i < 8 * 5; i += 32) b[i / 5][i % 5] = in[200 + i];
  if (lane % 4 < 3) bytes[lane / 4][lane % 4] = scramble(lane);
  uint32_t left[2], right, narrow;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0,%1},[%2];" : "=r"(left[0]), "=r"(left[1]) : "l"(a[lane % 16]));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0},[%1];" : "=r"(right) : "l"(b[lane % 8]));  // unwritten_column
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0},[%1];"
               : "=r"(narrow)
               : "l"(bytes[lane % 8]));  // unwritten_padding
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0,%0;" : "+r"(right));
  float d[4] = {};
  int whole_d[2] = {};
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
               : FOUR("+f", d, 0)
               : "r"(left[0]), "r"(left[1]), "r"(right));
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1},{%2},{%3},{%0,%1};"
               : "+r"(whole_d[0]), "+r"(whole_d[1])
               : "r"(narrow), "r"(lane % 4 < 3                ? scramble(~lane)
                                  : made == unwritten_padding ? 256
                                                              : 0));
  for (int i = 0; i < 4; ++i) {
    if (lane % 4 * 2 + i % 2 < (made == unwritten_column ? 6 : 5)) out[lane * 4 + i] = d[i];
  }
  out[128 + lane] = whole_d[0] - whole_d[1];
}

// Each block adds its part of K to the total with a bulk reduction.
__global__ void split_depth(const half* in, float* total, mistake made) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) half staged[16][40];
  __shared__ alignas(32) float part[32 * 8];
  for (int i = 0; i < 16; ++i) staged[i][threadIdx.x] = in[(blockIdx.x * 16 + i) * 32 + threadIdx.x];
  __syncwarp();
  fragment<matrix_a, 32, 8, 16, half, col_major> a;
  fragment<matrix_b, 32, 8, 16, half, row_major> b;
  fragment<accumulator, 32, 8, 16, float> d;
  load_matrix_sync(a, staged[0], made == misaligned_fragment ? 36 : 40);  // misaligned_fragment
  load_matrix_sync(b, in + 2048 + blockIdx.x * 16, 56);
  fill_fragment(d, 1);
  mma_sync(d, a, b, d);
  store_matrix_sync(part, d, 32, mem_col_major);
  PTX("fence.proxy.async.shared::cta");
  __syncwarp();
  if (threadIdx.x != 0) return;
#define ADD "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0],[%1],1024"
  PTX(ADD, "l"(total), "r"(shared(part)));  // unwritten_total
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0");
}

CUtensorMap map_of(uint8_t* matrix, cuuint64_t height, cuuint64_t width, cuuint32_t box_height, cuuint32_t box_width) {
  const cuuint64_t sizes[] = {width, height}, stride = width * sizeof(half);
  const cuuint32_t box[] = {box_width, box_height}, unit_steps[] = {1, 1};
  CUtensorMap map;
  const CUresult status = cuTensorMapEncodeTiled(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, &stride, box, unit_steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      box_width == 64 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(static_cast<cudaError_t>(status));
  return map;
}

int main(int argc, char** argv) {
  const std::string names[] = {MISTAKES(AS_TEXT)};
  const auto made = static_cast<mistake>(std::find(names, names + none, argc > 1 ? argv[1] : "") - names);
  const buffer a(rows * depth * 2, f16, ordinary, true, 1), b(columns * depth * 2, f16, ordinary, true, 2);
  const buffer d(rows * columns * 2), tiles_out(4096), warp_out(640), small(8192, f16, whole, true, 3);
  pipeline<<<dim3(2, 3), 160>>>(map_of(a, rows, depth, 64, 64), map_of(b, columns, depth, 16, 64),
                                map_of(d, rows, columns, 64, 16), made);
  std::printf("pipeline %08x\n", d.save("pipeline.out"));
  own_tiles<<<1, 128>>>(a, tiles_out, made);
  std::printf("own tiles %08x\n", tiles_out.save("own_tiles.out"));
  one_warp<<<1, 64>>>(a, warp_out, made);
  std::printf("one warp %08x\n", warp_out.save("one_warp.out"));
  float* total = nullptr;
  check(cudaMalloc(&total, 1024));
  check(cudaMemset(total, 0, made == unwritten_total ? 1020 : 1024));
  split_depth<<<3, 32>>>(small, total, made);
  print_digest("split depth", total, 256);
}
