// wgmma: each type on random numbers, and each layout of shared memory.
#include "numbers.cuh"

// A's registers, the two descriptors and whether to add to D come first. Most forms have 12 accumulators.
#define IN_REGISTERS "{%0,%1,%2,%3},%5,p"
#define IN_SHARED "%4,%5,p"
#define D12 " {%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18},"
// clang-format off
#define D68 \
  " {%7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, " \
  "%29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, " \
  "%51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, " \
  "%73, %74},"
#define FOUR(x, i) "+r"((x)[i]), "+r"((x)[(i) + 1]), "+r"((x)[(i) + 2]), "+r"((x)[(i) + 3])
#define SIXTEEN(x, i) FOUR(x, i), FOUR(x, (i) + 4), FOUR(x, (i) + 8), FOUR(x, (i) + 12)

// The shape and types, the accumulators, where A is, the signs and transposes, and the formats of A, B and D.
#define TYPES(X) \
  X("m64n24k16.f32.f16.f16", D12, IN_REGISTERS, ",1,1,0", f16, f16, f32) \
  X("m64n24k16.f32.f16.f16", D12, IN_SHARED, ",-1,1,0,0", f16, f16, f32) \
  X("m64n48k16.f16.f16.f16", D12, IN_REGISTERS, ",1,-1,0", f16, f16, f16) \
  X("m64n24k16.f32.bf16.bf16", D12, IN_REGISTERS, ",-1,-1,1", bf16, bf16, f32) \
  X("m64n24k8.f32.tf32.tf32", D12, IN_REGISTERS, ",1,1", f32, f32, f32) \
  X("m64n24k8.f32.tf32.tf32", D12, IN_SHARED, ",1,-1", f32, f32, f32) \
  X("m64n24k32.f32.e4m3.e4m3", D12, IN_REGISTERS, ",1,1", e4m3, e4m3, f32) \
  X("m64n24k32.f32.e4m3.e5m2", D12, IN_REGISTERS, ",-1,1", e4m3, e5m2, f32) \
  X("m64n24k32.f32.e5m2.e5m2", D12, IN_SHARED, ",1,1", e5m2, e5m2, f32) \
  X("m64n48k32.f16.e5m2.e4m3", D12, IN_REGISTERS, ",1,1", e5m2, e4m3, f16) \
  X("m64n24k32.s32.s8.u8", D12, IN_REGISTERS, "", packed, packed, s32) \
  X("m64n24k32.satfinite.s32.s8.s8", D12, IN_SHARED, "", packed, packed, s32) \
  X("m64n24k256.s32.b1.b1.and.popc", D12, IN_SHARED, "", packed, packed, s32)
#define LAYOUTS(X) \
  X("m64n136k16.f32.f16.f16", D68, IN_SHARED, ",1,1,0,1", f16, f16, f32) \
  X("m64n136k16.f32.bf16.bf16", D68, IN_SHARED, ",1,1,1,0", bf16, bf16, f32) \
  X("m64n136k8.f32.tf32.tf32", D68, IN_SHARED, ",1,1", f32, f32, f32) \
  X("m64n136k32.f32.e4m3.e4m3", D68, IN_SHARED, ",1,1", e4m3, e4m3, f32)
// clang-format on

constexpr int tile_bytes = 32 << 10, threads = 128, accumulators = 68;

// A descriptor's fields, in bytes. Swizzles 1, 2 and 3 span 128, 64 and 32 bytes.
struct layout {
  uint64_t swizzle, start, leading, stride, base_offset;
};

__device__ uint64_t describe(const layout& of, uint32_t tile) {
  return (tile + of.start & 0x3ffff) >> 4 | of.leading >> 4 << 16 | of.stride >> 4 << 32 | of.base_offset << 49 |
         of.swizzle << 62;
}

__global__ void __launch_bounds__(threads) multiply_tiles(int form, layout a_layout, layout b_layout, uint32_t adds,
                                                          const uint32_t* as, const uint4* tiles, uint32_t* ds) {
  __shared__ alignas(1024) uint4 tile[tile_bytes / 16];
  for (int i = threadIdx.x; i < tile_bytes / 16; i += threads) tile[i] = tiles[i];
  const int thread = blockIdx.x * threads + threadIdx.x;
  uint32_t a[4], d[accumulators];
  for (int i = 0; i < 4; ++i) a[i] = as[thread * 4 + i];
  for (int i = 0; i < accumulators; ++i) d[i] = ds[thread * accumulators + i];
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(tile));
  uint64_t a_descriptor = describe(a_layout, address), b_descriptor = describe(b_layout, address);
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
#define WGMMA(name, sums, source, rest, ...)                                                                   \
  if (form-- == 0)                                                                                             \
    asm volatile(                                                                                              \
        "{.reg .pred p; setp.ne.b32 p,%6,0; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." name sums \
            source rest "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;}"                 \
        : FOUR(a, 0), "+l"(a_descriptor), "+l"(b_descriptor), "+r"(adds), __VA_ARGS__::"memory");
#define RUN_TYPE(name, sums, source, rest, ...) WGMMA(name, sums, source, rest, FOUR(d, 0), FOUR(d, 4), FOUR(d, 8))
#define RUN_LAYOUT(name, sums, source, rest, ...) \
  WGMMA(name, sums, source, rest, SIXTEEN(d, 0), SIXTEEN(d, 16), SIXTEEN(d, 32), SIXTEEN(d, 48), FOUR(d, 64))
  TYPES(RUN_TYPE)
  LAYOUTS(RUN_LAYOUT)
  for (int i = 0; i < accumulators; ++i) ds[thread * accumulators + i] = d[i];
}

struct tile_form {
  int index;
  std::string name;
  format a, b, d;
};

void record_tiles(const tile_form& form, int number, flavour kind, int blocks, layout a_layout, layout b_layout,
                  bool adds) {
  const buffer a(blocks * threads * 16, form.a, kind, true, 7), tiles(tile_bytes, form.b, kind, true, 8);
  const buffer d(blocks * threads * accumulators * 4, form.d, kind, false, 9);
  const std::string stem = form.name + "-" + std::to_string(number);
  a.save_input(stem + ".a"), tiles.save_input(stem + ".b"), d.save_input(stem + ".c");
  multiply_tiles<<<blocks, threads>>>(form.index, a_layout, b_layout, adds, a, tiles, d);
  std::printf(" %08x", d.save(stem + ".out"));
}

void record_type(const tile_form& form) {
  std::printf("%s", form.name.c_str());
  for (int i = 0; i <= flavours; ++i) {
    const flavour kind = i < flavours ? static_cast<flavour>(i) : sparse;
    record_tiles(form, i, kind, trials(1), {0, 0, 128, 256, 0}, {0, 4096, 128, 256, 0}, i < flavours);
  }
  std::printf("\n");
}

void record_layouts(const tile_form& form) {
  for (const uint64_t swizzle : {0, 1, 2, 3}) {
    // As compilers use them, then further along K, from another row, with a base offset, and with odd strides.
    const layout layouts[] = {{swizzle, 0, 2048, 1024, 0},  {swizzle, 1024 + 32, 1024, 512, 0},
                              {swizzle, 384, 256, 1024, 0}, {swizzle, 384, 2048, 1024, 3},
                              {swizzle, 112, 512, 1024, 5}, {swizzle, 2048, 1168, 720, 0}};
    std::printf("%s swizzle %d", form.name.c_str(), static_cast<int>(swizzle));
    int number = static_cast<int>(swizzle) * 10;
    for (const layout& b_layout : layouts) {
      layout a_layout = b_layout;
      a_layout.start += 8192;
      record_tiles(form, number++, whole, 1, a_layout, b_layout, false);
    }
    std::printf("\n");
  }
}

int main() {
  int index = 0;
#define RECORD_TYPE(name, sums, source, rest, ...) record_type({index++, "wgmma." name rest, __VA_ARGS__});
#define RECORD_LAYOUTS(name, sums, source, rest, ...) record_layouts({index++, "wgmma." name rest, __VA_ARGS__});
  TYPES(RECORD_TYPE)
  LAYOUTS(RECORD_LAYOUTS)
}
