// Runs instructions on every pair of 32 edge values, and on 512 random sets of operands.
// The program prints a digest of each instruction's results, or with any argument writes them all in binary.
#pragma once
#include "common.cuh"

constexpr int edge_threads = 1024, all_threads = 1536, max_cases = 512, max_name = 120;

// clang-format off
__constant__ uint64_t integer_edges[32] = {
    0, 1, 2, 3, 7, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x10000, 0x7fffff, 0x800000, 0x1000001,
    0x7fffffff, 0x80000000, 0x80000001, 0xffffffff, 0x100000000, 0x12345678, 0x80ff7f01, 0x20000000000001,
    0x7fffffffffffffff, 0x8000000000000000, 0x8000008000000001, ~0ULL, ~1ULL, ~0x80ULL, ~0x8000ULL, 0xdeadbeefcafef00d};
__constant__ uint32_t count_edges[32] = {
    0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 20, 23, 24, 28, 30, 31, 32, 33, 40, 47, 48, 62, 63, 64, 65, 100, 127, 200, 255};
__constant__ uint32_t f32_edges[32] = {
    0, 0x80000000, 1, 0x807fffff, 0x00800000, 0x80800001, 0x33000000, 0x33800001, 0x387fe000, 0x3effffff, 0x3f000000,
    0xbf000000, 0x3f7fffff, 0x3f800000, 0xbf800000, 0x3f800001, 0x3f808000, 0x3f801000, 0x3fc00000, 0xc0200000, 0x437f8000,
    0x477ff000, 0x4b000001, 0x4f000000, 0xcf000001, 0x5f800000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000,
    0xffa12345};
__constant__ uint64_t f64_edges[32] = {
    0, 0x8000000000000000, 1, 0x800fffffffffffff, 0x0010000000000000, 0x3690000000000001, 0x380fffffffffffff,
    0x3e60000000000001, 0x3ca0000000000000, 0x3fdfffffffffffff, 0x3fe0000000000000, 0xbfe0000000000000, 0x3fefffffffffffff,
    0x3ff0000000000000, 0xbff0000000000000, 0x3ff0000000000001, 0x3ff0000010000000, 0x3ff0020000000001, 0x3ff8000000000000,
    0xc004000000000000, 0x40effe0000000000, 0x41dfffffffe00000, 0xc1e0000000100000, 0x4330000000000001, 0x43e0000000000000,
    0x43f0000000000000, 0x47effffff0000000, 0x7fefffffffffffff, 0xffefffffffffffff, 0x7ff0000000000000, 0xfff0000000000000,
    0x7ff8000000000000};
// Each is an edge of f16 or of bf16.
__constant__ uint16_t half_edges[32] = {
    0, 0x8000, 1, 0x8001, 0x007f, 0x0080, 0x03ff, 0x0400, 0x8401, 0x1000, 0x3800, 0x3bff, 0x3c00, 0xbc00, 0x3c01, 0x3e00,
    0x3f00, 0x3f80, 0xbf80, 0x3f81, 0xc100, 0x5bf8, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00, 0x7f7f, 0x7f80, 0xff80, 0x7fff,
    0xfd01};
// clang-format on

template <class T>
struct triple {
  T a, b, c;
};

__device__ inline int case_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Random operands keep the bits of `keep`, and have those of `set`.
template <class T, class Edge>
__device__ __noinline__ triple<T> pick(const Edge* edges, uint32_t salt, uint64_t keep = ~0ULL, uint64_t set = 0) {
  const int t = case_thread();
  const auto random = [&](int i) {
    const uint32_t seed = scramble(t * 8 + i + salt * 77777);
    return static_cast<T>(((uint64_t{scramble(seed)} << 32 | seed) & keep) | set);
  };
  if (t >= edge_threads) return {random(0), random(1), random(2)};
  const int turn = salt % 2 == 0 ? t % 32 : t / 32;
  return {static_cast<T>(edges[turn]), static_cast<T>(edges[t % 32 + t / 32 - turn]),
          static_cast<T>(edges[scramble(t + salt) % 32])};
}

struct operands {
  triple<uint16_t> i16 = pick<uint16_t>(integer_edges, 0), f16 = pick<uint16_t>(half_edges, 2, 0xcfff);
  triple<uint32_t> i32 = pick<uint32_t>(integer_edges, 4), count = pick<uint32_t>(count_edges, 1, 63);
  triple<uint32_t> f32 = pick<uint32_t>(f32_edges, 6, 0x87ffffff, 0x40000000);
  triple<uint64_t> i64 = pick<uint64_t>(integer_edges, 8);
  triple<uint64_t> f64 = pick<uint64_t>(f64_edges, 10, 0x81ffffffffffffff, 0x4000000000000000);
  triple<uint32_t> pair = {f16.a | uint32_t{f16.c} << 16, f16.b | uint32_t{f16.a} << 16, f16.c | uint32_t{f16.b} << 16};
};

struct case_results {
  char name[max_name];
  uint64_t values[all_threads];
};

__device__ __noinline__ void record(case_results* into, const char* name, uint64_t value) {
  into->values[case_thread()] = value;
  for (int i = 0; case_thread() == 0 && i < max_name - 1 && name[i] != 0; ++i) into->name[i] = name[i];
}

// Each takes an instruction's text and its sources. The letter is the kind of result: 16, 32 or 64 bits, or `p`.
#define CASE(type, kind, name, text, ...)                     \
  {                                                           \
    type result;                                              \
    asm volatile("{" text ";}" : kind(result) : __VA_ARGS__); \
    record(out++, name, result);                              \
  }
#define H(text, ...) CASE(uint16_t, "=h", text, text, __VA_ARGS__)
#define R(text, ...) CASE(uint32_t, "=r", text, text, __VA_ARGS__)
#define L(text, ...) CASE(uint64_t, "=l", text, text, __VA_ARGS__)
#define P(text, ...) CASE(uint32_t, "=r", text, ".reg .pred p, q;" text "; selp.u32 %0, 1, 0, p", __VA_ARGS__)

// An instruction whose result and sources are all of one kind.
#define SOURCES(kind, from) kind(v.from.a), kind(v.from.b), kind(v.from.c)
#define H1(name, from) H(name " %0, %1", SOURCES("h", from))
#define H2(name, from) H(name " %0, %1, %2", SOURCES("h", from))
#define H3(name, from) H(name " %0, %1, %2, %3", SOURCES("h", from))
#define R1(name, from) R(name " %0, %1", SOURCES("r", from))
#define R2(name, from) R(name " %0, %1, %2", SOURCES("r", from))
#define R3(name, from) R(name " %0, %1, %2, %3", SOURCES("r", from))
#define L1(name, from) L(name " %0, %1", SOURCES("l", from))
#define L2(name, from) L(name " %0, %1, %2", SOURCES("l", from))
#define L3(name, from) L(name " %0, %1, %2, %3", SOURCES("l", from))

inline void run_family(const char* family, void (*kernel)(case_results*), bool dumps) {
  case_results* device = nullptr;
  check(cudaMalloc(&device, max_cases * sizeof(case_results)));
  check(cudaMemset(device, 0, max_cases * sizeof(case_results)));
  kernel<<<all_threads / 128, 128>>>(device);
  for (const case_results& each : to_host(device, max_cases)) {
    if (each.name[0] == 0) break;
    if (dumps) {
      std::fwrite(&each, sizeof each, 1, stdout);
    } else {
      std::printf("%s: %08x %s\n", family, digest(each.values, sizeof each.values), each.name);
    }
  }
  check(cudaFree(device));
}
