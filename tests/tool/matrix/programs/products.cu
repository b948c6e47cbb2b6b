// Every form of mma and wmma.mma, on registers filled with random numbers.
#include "numbers.cuh"

// A form has up to eight registers for each matrix.
#define D2 " {%0,%1},"
#define D4 " {%0,%1,%2,%3},"
#define D8 " {%0,%1,%2,%3,%4,%5,%6,%7},"
#define A1 "{%8},"
#define A2 "{%8,%9},"
#define A4 "{%8,%9,%10,%11},"
#define A8 "{%8,%9,%10,%11,%12,%13,%14,%15},"
#define B1 "{%16},"
#define B2 "{%16,%17},"
#define B4 "{%16,%17,%18,%19},"
#define B8 "{%16,%17,%18,%19,%20,%21,%22,%23},"
#define C2 "{%24,%25};"
#define C4 "{%24,%25,%26,%27};"
#define C8 "{%24,%25,%26,%27,%28,%29,%30,%31};"
#define EIGHT(as, x) as((x)[0]), as((x)[1]), as((x)[2]), as((x)[3]), as((x)[4]), as((x)[5]), as((x)[6]), as((x)[7])

#define MMA "mma.sync.aligned."
#define WMMA "wmma.mma.sync.aligned."
// clang-format off
#define EACH_LAYOUT(X, before, after, ...) \
  X(before "row.row" after, __VA_ARGS__) X(before "row.col" after, __VA_ARGS__) \
  X(before "col.row" after, __VA_ARGS__) X(before "col.col" after, __VA_ARGS__)
#define EACH_SHAPE(X, layouts) \
  X(WMMA layouts ".m16n16k16.f32.f32", D8 A8 B8 C8, f16, f16, f32) \
  X(WMMA layouts ".m32n8k16.f32.f32", D8 A8 B8 C8, f16, f16, f32) \
  X(WMMA layouts ".m8n32k16.f32.f32", D8 A8 B8 C8, f16, f16, f32) \
  X(WMMA layouts ".m16n16k16.f16.f16", D4 A8 B8 C4, f16, f16, f16) \
  X(WMMA layouts ".m32n8k16.f16.f16", D4 A8 B8 C4, f16, f16, f16) \
  X(WMMA layouts ".m8n32k16.f16.f16", D4 A8 B8 C4, f16, f16, f16) \
  X(WMMA layouts ".m16n16k16.f32.bf16.bf16.f32", D8 A4 B4 C8, bf16, bf16, f32) \
  X(WMMA layouts ".m32n8k16.f32.bf16.bf16.f32", D8 A8 B2 C8, bf16, bf16, f32) \
  X(WMMA layouts ".m8n32k16.f32.bf16.bf16.f32", D8 A2 B8 C8, bf16, bf16, f32) \
  X(WMMA layouts ".m16n16k8.f32.tf32.tf32.f32", D8 A4 B4 C8, f32, f32, f32) \
  X(WMMA layouts ".m16n16k16.s32.s8.s8.s32", D8 A2 B2 C8, packed, packed, s32) \
  X(WMMA layouts ".m32n8k16.s32.u8.u8.s32", D8 A4 B1 C8, packed, packed, s32) \
  X(WMMA layouts ".m8n32k16.s32.s8.s8.s32.satfinite", D8 A1 B4 C8, packed, packed, s32)

// The instruction, its operands, and the formats of A, B and C.
#define NARROW_FORMS(X) \
  X(MMA "m16n8k16.row.col.f32.f16.f16.f32", D4 A4 B2 C4, f16, f16, f32) \
  X(MMA "m16n8k16.row.col.f16.f16.f16.f16", D2 A4 B2 C2, f16, f16, f16) \
  X(MMA "m16n8k8.row.col.f32.f16.f16.f32", D4 A2 B1 C4, f16, f16, f32) \
  X(MMA "m16n8k8.row.col.f16.f16.f16.f16", D2 A2 B1 C2, f16, f16, f16) \
  EACH_LAYOUT(X, MMA "m8n8k4.", ".f32.f16.f16.f32", D8 A2 B2 C8, f16, f16, f32) \
  X(MMA "m8n8k4.row.col.f16.f16.f16.f16", D4 A2 B2 C4, f16, f16, f16) \
  X(MMA "m8n8k4.col.row.f32.f16.f16.f16", D8 A2 B2 C4, f16, f16, f16) \
  X(MMA "m16n8k16.row.col.f32.bf16.bf16.f32", D4 A4 B2 C4, bf16, bf16, f32) \
  X(MMA "m16n8k8.row.col.f32.bf16.bf16.f32", D4 A2 B1 C4, bf16, bf16, f32) \
  X(MMA "m16n8k8.row.col.f32.tf32.tf32.f32", D4 A4 B2 C4, f32, f32, f32) \
  X(MMA "m16n8k4.row.col.f32.tf32.tf32.f32", D4 A2 B1 C4, f32, f32, f32) \
  X(MMA "m16n8k32.row.col.f32.e4m3.e4m3.f32", D4 A4 B2 C4, e4m3, e4m3, f32) \
  X(MMA "m16n8k32.row.col.f32.e5m2.e4m3.f32", D4 A4 B2 C4, e5m2, e4m3, f32) \
  X(MMA "m16n8k32.row.col.f32.e5m2.e5m2.f32", D4 A4 B2 C4, e5m2, e5m2, f32) \
  X(MMA "m8n8k16.row.col.s32.s8.u8.s32", D2 A1 B1 C2, packed, packed, s32) \
  X(MMA "m16n8k16.row.col.s32.u8.s8.s32", D4 A2 B1 C4, packed, packed, s32) \
  X(MMA "m16n8k32.row.col.s32.s8.s8.s32", D4 A4 B2 C4, packed, packed, s32) \
  X(MMA "m16n8k32.row.col.satfinite.s32.s8.s8.s32", D4 A4 B2 C4, packed, packed, s32) \
  X(MMA "m16n8k16.row.col.satfinite.s32.u8.u8.s32", D4 A2 B1 C4, packed, packed, s32) \
  X(MMA "m8n8k32.row.col.s32.s4.u4.s32", D2 A1 B1 C2, packed, packed, s32) \
  X(MMA "m16n8k32.row.col.s32.u4.s4.s32", D4 A2 B1 C4, packed, packed, s32) \
  X(MMA "m16n8k64.row.col.satfinite.s32.s4.s4.s32", D4 A4 B2 C4, packed, packed, s32) \
  X(MMA "m8n8k128.row.col.s32.b1.b1.s32.xor.popc", D2 A1 B1 C2, packed, packed, s32) \
  X(MMA "m16n8k128.row.col.s32.b1.b1.s32.and.popc", D4 A2 B1 C4, packed, packed, s32) \
  X(MMA "m16n8k256.row.col.s32.b1.b1.s32.and.popc", D4 A4 B2 C4, packed, packed, s32) \
  EACH_SHAPE(X, "row.col") EACH_SHAPE(X, "col.row") \
  X(WMMA "row.row.m16n16k16.f32.f16", D8 A8 B8 C4, f16, f16, f16) \
  X(WMMA "col.col.m16n16k16.f16.f32", D4 A8 B8 C8, f16, f16, f32) \
  X(WMMA "row.row.m8n32k16.f32.f16", D8 A8 B8 C4, f16, f16, f16) \
  X(WMMA "col.col.m32n8k16.f16.f32", D4 A8 B8 C8, f16, f16, f32) \
  X(WMMA "row.col.m8n8k32.s32.s4.s4.s32", D2 A1 B1 C2, packed, packed, s32) \
  X(WMMA "row.col.m8n8k32.s32.u4.u4.s32.satfinite", D2 A1 B1 C2, packed, packed, s32) \
  X("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", D2 A1 B1 C2, packed, packed, s32) \
  X("wmma.mma.and.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", D2 A1 B1 C2, packed, packed, s32) \
  NEWER_FORMS(X)

#define WIDE_FORMS(X) \
  X(MMA "m8n8k4.row.col.f64.f64.f64.f64", D2 A1 B1 C2, f64, f64, f64) \
  X(MMA "m8n8k4.row.col.rz.f64.f64.f64.f64", D2 A1 B1 C2, f64, f64, f64) \
  X(MMA "m16n8k4.row.col.f64.f64.f64.f64", D4 A2 B1 C4, f64, f64, f64) \
  X(MMA "m16n8k8.row.col.f64.f64.f64.f64", D4 A4 B2 C4, f64, f64, f64) \
  X(MMA "m16n8k16.row.col.f64.f64.f64.f64", D4 A8 B4 C4, f64, f64, f64) \
  X(WMMA "row.col.m8n8k4.f64.f64.f64.f64", D2 A1 B1 C2, f64, f64, f64) \
  X(WMMA "col.row.m8n8k4.rm.f64.f64.f64.f64", D2 A1 B1 C2, f64, f64, f64) \
  X(WMMA "row.row.m8n8k4.rp.f64.f64.f64.f64", D2 A1 B1 C2, f64, f64, f64)

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define NEWER_FORMS(X) \
  X(MMA "m16n8k16.row.col.f32.e4m3.e5m2.f32", D4 A2 B1 C4, e4m3, e5m2, f32) \
  X(MMA "m16n8k16.row.col.f16.e5m2.e4m3.f16", D2 A2 B1 C2, e5m2, e4m3, f16) \
  X(MMA "m16n8k32.row.col.f16.e4m3.e4m3.f16", D2 A4 B2 C2, e4m3, e4m3, f16)
#else
#define NEWER_FORMS(X)
#endif
// clang-format on

constexpr int registers = 8;

template <class Word>
__global__ void multiply(int form, const Word* as, const Word* bs, const Word* cs, Word* ds) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * registers;
  Word a[registers], b[registers], c[registers], d[registers] = {};
  for (int i = 0; i < registers; ++i) a[i] = as[first + i], b[i] = bs[first + i], c[i] = cs[first + i];
#define RUN_NARROW(name, operands, ...) \
  if (form-- == 0) asm volatile(name operands : EIGHT("+r", d) : EIGHT("r", a), EIGHT("r", b), EIGHT("r", c));
#define RUN_WIDE(name, operands, ...) \
  if (form-- == 0) asm volatile(name operands : EIGHT("+d", d) : EIGHT("d", a), EIGHT("d", b), EIGHT("d", c));
  if constexpr (sizeof(Word) == 4) {
    NARROW_FORMS(RUN_NARROW)
  } else {
    WIDE_FORMS(RUN_WIDE)
  }
  for (int i = 0; i < registers; ++i) ds[first + i] = d[i];
}

template <class Word>
void record_product(int form, const std::string& name, format a_format, format b_format, format c_format) {
  const int warps = trials(8);
  const size_t size = warps * 32 * registers * sizeof(Word);
  std::printf("%s", name.c_str());
  for (int i = 0; i < flavours; ++i) {
    const auto kind = static_cast<flavour>(i);
    const buffer a(size, a_format, kind, true, 1), b(size, b_format, kind, true, 2), c(size, c_format, kind, false, 3);
    const buffer d(size);
    multiply<Word><<<warps, 32>>>(form, a, b, c, d);
    const std::string stem = name + "-" + std::to_string(i);
    a.save_input(stem + ".a"), b.save_input(stem + ".b"), c.save_input(stem + ".c");
    std::printf(" %08x", d.save(stem + ".out"));
  }
  std::printf("\n");
}

int main() {
  int narrow_form = 0, wide_form = 0;
#define RECORD_NARROW(name, operands, ...) record_product<uint32_t>(narrow_form++, name, __VA_ARGS__);
#define RECORD_WIDE(name, operands, ...) record_product<double>(wide_form++, name, __VA_ARGS__);
  NARROW_FORMS(RECORD_NARROW)
  WIDE_FORMS(RECORD_WIDE)
}
