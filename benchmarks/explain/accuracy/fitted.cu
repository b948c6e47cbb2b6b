// The launches that the model of time was developed on.
#include "suite.cuh"

template <class T>
__global__ void copy(const T* in, T* out) {
  out[id()] = in[id()];
}
__global__ void fill(float4* out) { out[id()] = {1, 2, 3, 4}; }
__global__ void triad(const float* x, const float* y, float* out, unsigned n) {
  for (unsigned i = id(); i < n; i += all_threads()) out[i] = x[i] + 3 * y[i];
}
__global__ void sum(const float4* __restrict__ in, float* out, unsigned n) {
  float total = 0;
  for (unsigned i = id(); i < n; i += all_threads()) total += in[i].x + in[i].y + in[i].z + in[i].w;
  total = block_sum(total);
  if (threadIdx.x == 0) atomicAdd(out, total);
}
__global__ void tree_sum(const float* in, float* out) {
  __shared__ float part[256];
  part[threadIdx.x] = in[id()];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
__global__ void strided(const float* in, float* out, unsigned in_step, unsigned out_step) {
  out[id() * out_step] = in[id() * in_step];
}

template <class T, int Count>
struct record {
  T members[Count];
};
template <int Count>
__global__ void add_members(const record<float, Count>* in, float* out) {
  float total = 0;
  for (const float each : in[id()].members) total += each;
  out[id()] = total;
}
template <class Record>
__global__ void gather(const Record* in, const unsigned* keys, Record* out, unsigned n) {
  out[id()] = in[below(keys[id()], n)];
}
template <class Record>
__global__ void scatter(const Record* in, const unsigned* keys, Record* out, unsigned n) {
  out[below(keys[id()], n)] = in[id()];
}
__global__ void chase(const unsigned* next, unsigned* out, unsigned n, int hops) {
  unsigned at = id();
  for (int i = 0; i < hops; ++i) at = below(next[at] + id() * 977, n);
  out[id()] = at;
}

template <bool ReadsRows>
__global__ void transpose(const float* in, float* out, unsigned n) {
  const unsigned x = id(), y = blockIdx.y * blockDim.y + threadIdx.y;
  out[ReadsRows ? x * n + y : y * n + x] = in[ReadsRows ? y * n + x : x * n + y];
}
template <int Pitch>
__global__ void transpose_tiles(const float* in, float* out, unsigned n) {
  __shared__ float tile[32][Pitch];
  for (unsigned y = 0; y < 32; y += 8)
    tile[y + threadIdx.y][threadIdx.x] = in[(blockIdx.y * 32 + y + threadIdx.y) * n + id()];
  __syncthreads();
  for (unsigned y = 0; y < 32; y += 8) {
    out[(blockIdx.x * 32 + y + threadIdx.y) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y + threadIdx.y];
  }
}
__global__ void five_points(const float* in, float* out, unsigned n) {
  const unsigned x = id(), y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * in[i];
}

template <class T>
__global__ void thread_rows(const T* in, unsigned* out, unsigned length) {
  unsigned hash = 0;
  for (unsigned i = 0; i < length; ++i) hash = hash * 31 + in[id() * length + i];
  out[id()] = hash;
}
__global__ void running_rows(const float* in, float* out, unsigned length) {
  float total = 0;
  for (unsigned i = id() * length; i < (id() + 1) * length; ++i) out[i] = total += in[i];
}
__global__ void column_sums(const float* __restrict__ in, float* out, int rows, int width) {
  float total = 0;
  for (int y = 0; y < rows; ++y) total += in[y * width + id()];
  out[id()] = total;
}
__global__ void normalise_rows(const float* in, float* out, unsigned width) {
  const unsigned first = blockIdx.x * width;
  float squares = 0;
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x) squares += in[first + i] * in[first + i];
  const float scale = rsqrtf(block_sum(squares));
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x) out[first + i] = in[first + i] * scale;
}
__global__ void sparse_by_warps(const float* values, const unsigned* columns, const float* x, float* y, unsigned mean,
                                unsigned n) {
  const unsigned row = id() / 32, end = row_start(row + 1, mean);
  float total = 0;
  for (unsigned i = row_start(row, mean) + id() % 32; i < end; i += 32) total += values[i] * x[below(columns[i], n)];
  total = warp_sum(total);
  if (id() % 32 == 0) y[row] = total;
}

template <class T>
__global__ void count(const unsigned* keys, T* bins, unsigned n) {
  atomicAdd(bins + below(keys[id()], n), T{1});
}
__global__ void count_on_chip(const unsigned* keys, unsigned* bins, unsigned n, unsigned used) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = id(); i < n; i += all_threads()) atomicAdd(own + below(keys[i], used), 1);
  __syncthreads();
  atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}
__global__ void keep_some(const unsigned* keys, unsigned* out, unsigned* size) {
  if (keys[id()] % 4 == 0) out[atomicAdd(size, 1)] = keys[id()];
}

__constant__ float coefficients[256];
__global__ void look_up_constant(const unsigned* keys, float* out, unsigned n) {
  out[id()] = coefficients[below(keys[id()], n)];
}
template <int Bins>
__global__ void private_counts(const unsigned* keys, unsigned* out, int rounds) {
  unsigned bins[Bins] = {}, most = 0;
  for (int i = 0; i < rounds; ++i) most = max(most, ++bins[keys[i * all_threads() + id()] % Bins]);
  out[id()] = most;
}
__global__ void horner(const float* x, float* y, int degree) {
  for (int k = 0; k < degree; ++k) y[id()] = y[id()] * x[id()] + 1;
}
__global__ void product(const float* p, const float* q, float* out, unsigned n) {
  const unsigned x = id(), y = blockIdx.y * blockDim.y + threadIdx.y;
  float total = 0;
  for (unsigned k = 0; k < n; ++k) total += p[y * n + k] * q[k * n + x];
  out[y * n + x] = total;
}
__global__ void leader_copies(const float* in, float* out, unsigned each) {
  for (unsigned i = 0; threadIdx.x == 0 && i < each; ++i) out[blockIdx.x * each + i] = in[blockIdx.x * each + i];
}

void streams(const suite& s) {
  s.run("copy bytes", copy<char>, 8 * mega / 256, 256, s.a, s.b);
  s.run("copy words", copy<float>, 8 * mega / 256, 256, s.a, s.b);
  s.run("copy words, blocks of 32", copy<float>, 2 * mega / 32, 32, s.a, s.b);
  s.run("copy words, blocks of 1024", copy<float>, 8 * mega / 1024, 1024, s.a, s.b);
  s.run("copy doubles", copy<double>, 8 * mega / 256, 256, s.a, s.b);
  s.run("copy vectors, 32 MiB", copy<float4>, 2 * mega / 256, 256, s.a, s.b);
  s.run("copy vectors, 192 MiB", copy<float4>, 12 * mega / 256, 256, s.a, s.b);
  s.run("copy words, shifted", copy<float>, 8 * mega / 256, 256, s.a + 1, s.b + 3);
  s.run("fill", fill, 8 * mega / 256, 256, s.b);
  s.run("triad, full grid", triad, 1056, 256, s.a, s.b, s.c, 12 * mega);
  s.run("triad, a block each", triad, 132, 256, s.a, s.b, s.c, 4 * mega);
  s.run("triad, 8 blocks", triad, 8, 1024, s.a, s.b, s.c, mega);
  s.run("sum", sum, 1056, 256, s.a, s.c, 8 * mega);
  s.run("sum, one block", sum, 1, 1024, s.a, s.c, mega / 2);
  s.run("sum by a tree", tree_sum, 4 * mega / 256, 256, s.a, s.c);
  s.run("read every 2nd", strided, 8 * mega / 256, 256, s.a, s.b, 2, 1);
  s.run("read every 8th", strided, 4 * mega / 256, 256, s.a, s.b, 8, 1);
  s.run("read every 33rd", strided, 3 * mega / 512, 256, s.a, s.b, 33, 1);
  s.run("write every 2nd", strided, 8 * mega / 256, 256, s.a, s.b, 1, 2);
  s.run("write every 8th", strided, 4 * mega / 256, 256, s.a, s.b, 1, 8);
  s.run("write every 32nd", strided, mega / 256, 256, s.a, s.b, 1, 32);
  s.run("one lane copies", leader_copies, 4096, 128, s.a, s.b, 64);
}

void records(const suite& s) {
  s.run("copy 12-byte structs", copy<record<float, 3>>, 4 * mega / 256, 256, s.a, s.b);
  s.run("copy 28-byte structs", copy<record<float, 7>>, 2 * mega / 256, 256, s.a, s.b);
  s.run("copy 64-byte structs", copy<record<float, 16>>, mega / 512, 256, s.a, s.b);
  s.run("copy structs of vectors", copy<record<float4, 6>>, mega / 512, 256, s.a, s.b);
  s.run("read 96-byte structs", add_members<24>, mega / 256, 256, s.a, s.b);
  s.run("gather from 16 KiB", gather<float>, 8 * mega / 256, 256, s.a, s.keys, s.b, 4096);
  s.run("gather from 4 MiB", gather<float>, 4 * mega / 256, 256, s.a, s.keys, s.b, mega);
  s.run("gather from 32 MiB", gather<float>, 4 * mega / 256, 256, s.a, s.keys, s.b, 8 * mega);
  s.run("gather from 256 MiB", gather<float>, 4 * mega / 256, 256, s.a, s.keys, s.b, 64 * mega);
  s.run("gather 36-byte structs", gather<record<float, 9>>, mega / 256, 256, s.a, s.keys, s.b, 6 * mega);
  s.run("scatter to 4 MiB", scatter<float>, 4 * mega / 256, 256, s.a, s.keys, s.b, mega);
  s.run("scatter to 256 MiB", scatter<float>, 2 * mega / 256, 256, s.a, s.keys, s.b, 64 * mega);
  s.run("scatter 32-byte structs", scatter<record<float4, 2>>, mega / 256, 256, s.a, s.keys, s.b, 8 * mega);
  s.run("chase, few threads", chase, 132, 64, s.keys, s.b, 16 * mega, 64);
  s.run("constant table of 4", look_up_constant, 8 * mega / 256, 256, s.keys, s.b, 4);
  s.run("constant table of 256", look_up_constant, 2 * mega / 256, 256, s.keys, s.b, 256);
  s.run("private counts, 16", private_counts<16>, mega / 1024, 256, s.keys, s.b, 32);
  s.run("private counts, 128", private_counts<128>, mega / 1024, 256, s.keys, s.b, 8);
}

void matrices(const suite& s) {
  const dim3 flat(32, 8);
  s.run("transpose, reading rows", transpose<true>, {64, 256}, flat, s.a, s.b, 2048);
  s.run("transpose, writing rows", transpose<false>, {96, 384}, flat, s.a, s.b, 3072);
  s.run("transpose by tiles", transpose_tiles<33>, {128, 128}, flat, s.a, s.b, 4096);
  s.run("transpose by unpadded tiles", transpose_tiles<32>, {96, 96}, flat, s.a, s.b, 3072);
  s.run("five points", five_points, {96, 384}, flat, s.a, s.b, 3072);
  s.run("five points, thin blocks", five_points, {512, 32}, {4, 64}, s.a, s.b, 2048);
  s.run("rows of 100 bytes", thread_rows<unsigned char>, mega / 2048, 256, s.a, s.b, 100);
  s.run("rows of 20 words", thread_rows<unsigned>, mega / 256, 256, s.a, s.b, 20);
  s.run("rows of 64 words", thread_rows<unsigned>, 1056, 256, s.a, s.b, 64);
  s.run("rows of 2048 words", thread_rows<unsigned>, 32, 128, s.a, s.b, 2048);
  s.run("running sums of rows", running_rows, 512, 256, s.a, s.b, 32);
  s.run("column sums", column_sums, 16, 256, s.a, s.b, 2048, 4096);
  s.run("normalise rows", normalise_rows, 2048, 256, s.a, s.b, 4096);
  s.run("sparse rows by warps", sparse_by_warps, 8192, 256, s.a, s.keys, s.c, s.b, 60, mega / 4);
  s.run("product", product, {32, 32}, {16, 16}, s.a, s.b, s.c, 512);
  s.run("sum kept in memory", horner, mega / 256, 256, s.a, s.b, 16);
}

void atomics(const suite& s) {
  check(cudaMemset(s.c, 0, sizeof(unsigned)));
  s.run("keep a quarter", keep_some, 2 * mega / 256, 256, s.keys, s.b, s.c);
  s.run("count in one float", count<float>, 512, 256, s.keys, s.c, 1);
  s.run("count in 256 bins", count<unsigned>, mega / 256, 256, s.keys, s.c, 256);
  s.run("count in 65,536 bins", count<unsigned>, 4 * mega / 256, 256, s.keys, s.c, 65536);
  s.run("count in 32M bins", count<float>, 2 * mega / 256, 256, s.keys, s.c, 32 * mega);
  s.run("count on chip", count_on_chip, 1056, 256, s.keys, s.c, 16 * mega, 256);
  s.run("count on chip, 2 bins", count_on_chip, 1056, 256, s.keys, s.c, 16 * mega, 2);
}

int main(int argc, char** argv) {
  const suite launches(argc, argv);
  streams(launches);
  records(launches);
  matrices(launches);
  atomics(launches);
}
