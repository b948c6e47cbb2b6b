// One tensor copy of any kind, from its description to the bytes that it leaves.
#pragma once
#include <cuda.h>

#include "numbers.cuh"

// What PTX calls them, after the two plain copies.
enum class action { load, store, add, min, max, inc, dec, bit_and, bit_or, bit_xor };

struct tensor_case {
  action what = action::load;
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT16;
  uint32_t rank = 2;
  cuuint64_t sizes[5] = {72, 11, 3, 2, 2};
  cuuint64_t strides[4] = {160, 1792, 5376, 10752};
  cuuint32_t box[5] = {16, 5, 2, 2, 1};
  cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  int start[5] = {8, 3, 1, 0, 1};
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  uint32_t shared_offset = 0, global_offset = 32;
  flavour numbers = ordinary;
  bool is_made_on_device = false;  // as Triton does it, in zeroed shared memory. Only for floats of rank 3.
};

// In the order of CUtensorMapDataType.
constexpr format tensor_formats[] = {packed, {16, 0}, s32, s32, {64, 0}, {64, 0}, f16, f32, f64, bf16, f32, f32, f32};
constexpr int box_room = 16 << 10;

inline CUresult encode(CUtensorMap* map, const tensor_case& c, uint8_t* tensor) {
  return cuTensorMapEncodeTiled(map, c.type, c.rank, tensor + c.global_offset, c.sizes, c.strides, c.box, c.steps,
                                c.interleave, c.swizzle, c.promotion, c.fill);
}

// clang-format off
#define RANKS(before, middle, after) { \
  if (c.rank == 1) TENSOR_ASM(before ".1d" middle "[%1,{%3}]" after); \
  if (c.rank == 2) TENSOR_ASM(before ".2d" middle "[%1,{%3,%4}]" after); \
  if (c.rank == 3) TENSOR_ASM(before ".3d" middle "[%1,{%3,%4,%5}]" after); \
  if (c.rank == 4) TENSOR_ASM(before ".4d" middle "[%1,{%3,%4,%5,%6}]" after); \
  if (c.rank == 5) TENSOR_ASM(before ".5d" middle "[%1,{%3,%4,%5,%6,%7}]" after); }
#define TENSOR_ASM(text) \
  asm volatile(text ";" :: "r"(box), "l"(map), "r"(barrier), "r"(c.start[0]), "r"(c.start[1]), "r"(c.start[2]), \
               "r"(c.start[3]), "r"(c.start[4]) : "memory")
#define REDUCTION(kind, name) \
  if (c.what == action::kind) RANKS("cp.reduce.async.bulk.tensor", ".global.shared::cta." name ".tile.bulk_group ", ",[%0]")
#define REPLACE(field, operands, ...) \
  asm volatile("tensormap.replace.tile." field " [%0]," operands ";" :: "r"(draft), ##__VA_ARGS__ : "memory")
#define REPLACE_DIMENSION(i) \
  REPLACE("box_dim.shared::cta.b1024.b32", #i ",%1", "r"(c.box[i])); \
  REPLACE("global_dim.shared::cta.b1024.b32", #i ",%1", "r"(uint32_t(c.sizes[i]))); \
  REPLACE("element_stride.shared::cta.b1024.b32", #i ",%1", "r"(c.steps[i]))
// clang-format on

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The whole warp calls it.
__device__ inline void make_map(const tensor_case& c, uint8_t* tensor, CUtensorMap* map) {
  __shared__ alignas(128) uint32_t words[32];
  const uint32_t draft = shared_address(words);
  words[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    REPLACE("global_address.shared::cta.b1024.b64", "%1", "l"(tensor + c.global_offset));
    REPLACE("rank.shared::cta.b1024.b32", "2");
    REPLACE_DIMENSION(0);
    REPLACE_DIMENSION(1);
    REPLACE_DIMENSION(2);
    REPLACE("global_stride.shared::cta.b1024.b64", "0,%1", "l"(c.strides[0]));
    REPLACE("global_stride.shared::cta.b1024.b64", "1,%1", "l"(c.strides[1]));
    if (c.type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32) REPLACE("elemtype.shared::cta.b1024.b32", "7");
    if (c.type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ) REPLACE("elemtype.shared::cta.b1024.b32", "8");
    if (c.type == CU_TENSOR_MAP_DATA_TYPE_FLOAT64) REPLACE("elemtype.shared::cta.b1024.b32", "9");
    if (c.type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16) REPLACE("elemtype.shared::cta.b1024.b32", "10");
    REPLACE("interleave_layout.shared::cta.b1024.b32", "0");
    if (c.swizzle == CU_TENSOR_MAP_SWIZZLE_64B) REPLACE("swizzle_mode.shared::cta.b1024.b32", "2");
    if (c.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) REPLACE("fill_mode.shared::cta.b1024.b32", "1");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0],[%1],128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0],128;" ::"l"(map),
      "r"(draft)
      : "memory");
  __syncwarp();
}

// `tiles` has shared memory's bytes before and after, and then whether a load brought the bytes that were expected.
__global__ void copy_box(const __grid_constant__ CUtensorMap given, const __grid_constant__ tensor_case c,
                         uint32_t bytes, uint8_t* tensor, CUtensorMap* made, uint4* tiles) {
  __shared__ alignas(1024) uint4 tile[box_room / 16];
  __shared__ uint64_t mbarrier;
  const uint32_t box = shared_address(tile) + c.shared_offset, barrier = shared_address(&mbarrier);
  const CUtensorMap* map = c.is_made_on_device ? made : &given;
  if (c.is_made_on_device) make_map(c, tensor, made);
  for (int i = threadIdx.x; i < box_room / 16; i += 32) tile[i] = tiles[i];
  if (threadIdx.x == 0) TENSOR_ASM("mbarrier.init.shared.b64 [%2],1; prefetch.tensormap [%1]");
  TENSOR_ASM("fence.proxy.async");
  __syncwarp();
  if (threadIdx.x == 0 && c.what == action::load) {
    RANKS("cp.async.bulk.prefetch.tensor", ".L2.global ", "")
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _,[%0],%1;" ::"r"(barrier), "r"(bytes) : "memory");
    RANKS("cp.async.bulk.tensor", ".shared::cluster.global.mbarrier::complete_tx::bytes [%0],", ",[%2]")
    uint32_t done = 0;
    for (int tries = 0; tries < 4000 && done == 0; ++tries) {
      asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p,[%1],0; selp.b32 %0,1,0,p;}"
                   : "=r"(done)
                   : "r"(barrier)
                   : "memory");
      __nanosleep(200);
    }
    tiles[box_room / 16] = {done, 0, 0, 0};
  } else if (threadIdx.x == 0) {
    if (c.what == action::store) RANKS("cp.async.bulk.tensor", ".global.shared::cta.bulk_group ", ",[%0]");
    REDUCTION(add, "add");
    REDUCTION(min, "min");
    REDUCTION(max, "max");
    REDUCTION(inc, "inc");
    REDUCTION(dec, "dec");
    REDUCTION(bit_and, "and");
    REDUCTION(bit_or, "or");
    REDUCTION(bit_xor, "xor");
    TENSOR_ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0");
  }
  __syncwarp();
  for (int i = threadIdx.x; i < box_room / 16; i += 32) tiles[i] = tile[i];
}

// Returns the digest of the memory that the copy may change.
inline uint32_t run_case(const tensor_case& c, const std::string& name) {
  const format of = tensor_formats[c.type];
  size_t reach = c.global_offset + c.sizes[0] * of.bits / 8 + 1024;
  for (uint32_t i = 1; i < c.rank; ++i) reach += (c.sizes[i] - 1) * c.strides[i - 1];
  const buffer tensor(reach / 16 * 16, of, c.numbers, false, 10), tiles(box_room + 16, of, c.numbers, false, 11);
  const buffer made(sizeof(CUtensorMap));
  CUtensorMap map;
  if (encode(&map, c, tensor) != CUDA_SUCCESS) check(cudaErrorInvalidValue);
  uint32_t bytes = c.box[0] * of.bits / 8;
  for (uint32_t i = 1; i < c.rank; ++i) bytes *= (c.box[i] + c.steps[i] - 1) / c.steps[i];
  tensor.save_input(name + ".a"), tiles.save_input(name + ".b");
  copy_box<<<1, 32>>>(map, c, bytes, tensor, made, tiles);
  return (c.what == action::load ? tiles : tensor).save(name + ".out");
}
