// The instructions that move matrices between memory and a warp's registers, and min and max with xorsign.
#include "numbers.cuh"

#define R1 "{%0}"
#define R2 "{%0,%1}"
#define R4 "{%0,%1,%2,%3}"
#define R8 "{%0,%1,%2,%3,%4,%5,%6,%7}"
#define W1 "{%8}"
#define W2 "{%8,%9}"
// Each form may use eight narrow registers, two wide ones, a matrix's address, its stride, and a row's two addresses.
#define MATRIX "[%10]"
#define STRIDE ",%11"
#define ROW "[%12]"
#define SHARED_ROW "[%13]"

// clang-format off
#define LOAD(X, matrix, shape, type, registers) \
  X("wmma.load." matrix ".sync.aligned.row." shape "." type, registers "," MATRIX STRIDE) \
  X("wmma.load." matrix ".sync.aligned.col." shape "." type, registers "," MATRIX STRIDE)
#define ACCUMULATOR(X, shape, type, registers) \
  LOAD(X, "c", shape, type, registers) \
  X("wmma.store.d.sync.aligned.row." shape "." type, MATRIX "," registers STRIDE) \
  X("wmma.store.d.sync.aligned.col." shape "." type, MATRIX "," registers STRIDE)
#define SHAPE(X, shape, a16, b16, a8, b8) \
  LOAD(X, "a", shape, "f16", R8) LOAD(X, "b", shape, "f16", R8) \
  LOAD(X, "a", shape, "bf16", a16) LOAD(X, "b", shape, "bf16", b16) \
  LOAD(X, "a", shape, "s8", a8) LOAD(X, "b", shape, "u8", b8) \
  ACCUMULATOR(X, shape, "f16", R4) ACCUMULATOR(X, shape, "f32", R8) ACCUMULATOR(X, shape, "s32", R8)
#define ROWS(X, count, registers) \
  X("ldmatrix.sync.aligned.m8n8." count ".shared.b16", registers "," SHARED_ROW) \
  X("ldmatrix.sync.aligned.m8n8." count ".trans.b16", registers "," ROW) \
  X("stmatrix.sync.aligned.m8n8." count ".b16", ROW "," registers) \
  X("stmatrix.sync.aligned.m8n8." count ".trans.shared::cta.b16", SHARED_ROW "," registers)

#define MOVES(X) \
  ROWS(X, "x1", R1) ROWS(X, "x2", R2) ROWS(X, "x4", R4) \
  X("movmatrix.sync.aligned.m8n8.trans.b16", "%0,%1") \
  SHAPE(X, "m16n16k16", R4, R4, R2, R2) SHAPE(X, "m32n8k16", R8, R2, R4, R1) SHAPE(X, "m8n32k16", R2, R8, R1, R4) \
  LOAD(X, "a", "m16n16k8", "tf32", R4) LOAD(X, "b", "m16n16k8", "tf32", R4) ACCUMULATOR(X, "m16n16k8", "f32", R8) \
  LOAD(X, "a", "m8n8k4", "f64", W1) LOAD(X, "b", "m8n8k4", "f64", W1) ACCUMULATOR(X, "m8n8k4", "f64", W2) \
  X("wmma.load.a.sync.aligned.row.m8n8k32.s4", R1 "," MATRIX STRIDE) \
  X("wmma.load.b.sync.aligned.col.m8n8k32.u4", R1 "," MATRIX STRIDE) \
  X("wmma.load.a.sync.aligned.row.m8n8k128.b1", R1 "," MATRIX STRIDE) \
  X("wmma.load.b.sync.aligned.col.m8n8k128.b1", R1 "," MATRIX STRIDE) \
  ACCUMULATOR(X, "m8n8k32", "s32", R2) ACCUMULATOR(X, "m8n8k128", "s32", R2) \
  X("wmma.load.a.sync.aligned.m32n8k16.col.f16", R8 "," MATRIX) \
  X("wmma.load.b.sync.aligned.m32n8k16.col.f16", R8 "," MATRIX) \
  X("wmma.store.d.sync.aligned.m8n32k16.row.f32", MATRIX "," R8)

#define EXTREMA(X, type, format, ftz) \
  X("min.xorsign.abs." type, format) X("max.xorsign.abs." type, format) \
  X("min" ftz ".NaN.xorsign.abs." type, format) X("max" ftz ".xorsign.abs." type, format)
#define WORD_EXTREMA(X) EXTREMA(X, "f32", f32, ".ftz") EXTREMA(X, "f16x2", f16, ".ftz") EXTREMA(X, "bf16x2", bf16, "")
#define HALF_EXTREMA(X) EXTREMA(X, "f16", f16, ".ftz") EXTREMA(X, "bf16", bf16, "")
// clang-format on

constexpr int tile_words = 2048, words_of_lane = 12;

// Runs one form on a tile in shared memory. Gives the registers and the tile as they are afterwards.
__global__ void move(int form, int stride, const uint32_t* start, uint32_t* end) {
  __shared__ alignas(128) uint32_t tile[tile_words];
  const int lane = threadIdx.x, own = tile_words + lane * words_of_lane;
  for (int i = lane; i < tile_words; i += 32) tile[i] = start[i];
  uint32_t r[8];
  double w[2];
  for (int i = 0; i < 8; ++i) r[i] = start[own + i];
  for (int i = 0; i < 2; ++i) w[i] = reinterpret_cast<const double*>(start + own + 8)[i];
  uint32_t *matrix = tile + 24, *row = tile + (lane * 37 + 5) % 101 * 4;
  const auto shared_row = static_cast<uint32_t>(__cvta_generic_to_shared(row));
  __syncwarp();
#define RUN_MOVE(name, operands)                                                                                   \
  if (form-- == 0)                                                                                                 \
    asm volatile(name " " operands ";"                                                                             \
                 : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]), "+r"(r[4]), "+r"(r[5]), "+r"(r[6]), "+r"(r[7]), \
                   "+d"(w[0]), "+d"(w[1])                                                                          \
                 : "l"(matrix), "r"(stride), "l"(row), "r"(shared_row)                                             \
                 : "memory");
  MOVES(RUN_MOVE)
  __syncwarp();
  for (int i = lane; i < tile_words; i += 32) end[i] = tile[i];
  for (int i = 0; i < 8; ++i) end[own + i] = r[i];
  for (int i = 0; i < 2; ++i) reinterpret_cast<double*>(end + own + 8)[i] = w[i];
}

__global__ void choose(int form, const uint32_t* as, const uint32_t* bs, uint32_t* results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t a = as[i], b = bs[i];
  uint32_t word = 0;
  uint16_t half = 0;
#define RUN_WORD(name, format) \
  if (form-- == 0) asm(name " %0,%1,%2;" : "=r"(word) : "r"(a), "r"(b));
#define RUN_HALF(name, format) \
  if (form-- == 0) asm(name " %0,%1,%2;" : "=h"(half) : "h"(uint16_t(a)), "h"(uint16_t(b)));
  WORD_EXTREMA(RUN_WORD)
  HALF_EXTREMA(RUN_HALF)
  results[i] = word | half;
}

void record_move(int form, const std::string& name) {
  const size_t size = (tile_words + 32 * words_of_lane) * sizeof(uint32_t);
  const buffer start(size, s32, whole, false, 4), end(size);
  const int stride = name.back() == '1' ? 384 : name.find("k32") != std::string::npos ? 96 : 48;
  move<<<1, 32>>>(form, stride, start, end);
  start.save_input("moves.a");
  std::printf("%s %08x\n", name.c_str(), end.save(name + ".out"));
}

void record_choice(int form, const std::string& name, format of) {
  constexpr int blocks = 4, threads = 256, size = blocks * threads * sizeof(uint32_t);
  std::printf("%s", name.c_str());
  for (const flavour kind : {tiny, special}) {
    const buffer a(size, of, kind, false, 5), b(size, of, kind, false, 6), results(size);
    choose<<<blocks, threads>>>(form, a, b, results);
    const std::string stem = name + "-" + std::to_string(kind);
    a.save_input(stem + ".a"), b.save_input(stem + ".b");
    std::printf(" %08x", results.save(stem + ".out"));
  }
  std::printf("\n");
}

int main() {
  int move_form = 0, choice_form = 0;
#define RECORD_MOVE(name, operands) record_move(move_form++, name);
#define RECORD_CHOICE(name, format) record_choice(choice_form++, name, format);
  MOVES(RECORD_MOVE)
  WORD_EXTREMA(RECORD_CHOICE)
  HALF_EXTREMA(RECORD_CHOICE)
}
