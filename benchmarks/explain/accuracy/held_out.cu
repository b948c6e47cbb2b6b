// The launches whose errors are published. None of their kernels is in fitted.cu, and the model is not tuned on them.
#include <cuda_pipeline.h>

#include "suite.cuh"

__device__ unsigned id_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

template <class T>
__global__ void axpy(const T* x, T* y, unsigned n) {
  if (id() < n) y[id()] = y[id()] + x[id()] * x[id()];
}
__global__ void adam(float* weight, const float* gradient, float* mean, float* square) {
  const float g = gradient[id()], m = mean[id()] = 0.9F * mean[id()] + 0.1F * g;
  const float v = square[id()] = 0.99F * square[id()] + 0.01F * g * g;
  weight[id()] -= 0.001F * m * rsqrtf(v + 1e-8F);
}
__global__ void to_halves(const float4* in, uint2* out) {
  const float4 v = in[id()];
  const __half2 low = __floats2half2_rn(v.x, v.y), high = __floats2half2_rn(v.z, v.w);
  out[id()] = {*reinterpret_cast<const unsigned*>(&low), *reinterpret_cast<const unsigned*>(&high)};
}
__global__ void reverse(const double* in, double* out, unsigned n) { out[id()] = in[n - 1 - id()]; }
__global__ void dot(const double* x, const double* y, float* out, unsigned n) {
  double total = 0;
  for (unsigned i = id(); i < n; i += all_threads()) total += x[i] * y[i];
  const float all = block_sum(static_cast<float>(total));
  if (threadIdx.x == 0) out[blockIdx.x] = all;
}
__global__ void staged_scale(const float4* in, float4* out) {
  __shared__ float4 stage[4][256];
  const unsigned first = blockIdx.x * 1024 + threadIdx.x;
  for (int i = 0; i < 4; ++i) __pipeline_memcpy_async(&stage[i][threadIdx.x], in + first + i * 256, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int i = 0; i < 4; ++i) out[first + i * 256] = stage[3 - i][255 - threadIdx.x];
}
__global__ void masked_fill(const unsigned* keys, float* out, unsigned one_in) {
  if (keys[id()] % one_in == 0) out[id()] = 0;
}
__global__ void block_scan(const unsigned* in, unsigned* out) {
  __shared__ unsigned totals[32];
  unsigned value = in[id()];
  for (unsigned gap = 1; gap < 32; gap *= 2) {
    const unsigned left = __shfl_up_sync(whole_warp, value, gap);
    if (threadIdx.x % 32 >= gap) value += left;
  }
  if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = value;
  __syncthreads();
  for (unsigned warp = 0; warp < threadIdx.x / 32; ++warp) value += totals[warp];
  out[id()] = value;
}
__global__ void butterfly(unsigned* keys, unsigned gap) {
  const unsigned low = 2 * id() - id() % gap, a = keys[low], b = keys[low + gap];
  keys[low] = min(a, b);
  keys[low + gap] = max(a, b);
}

struct particle {
  float3 position, velocity;
  float mass, charge;
  int cell, kind;
};
__global__ void drift(particle* all) {
  particle& own = all[id()];
  own.position = {own.position.x + own.velocity.x, own.position.y + own.velocity.y, own.position.z + own.velocity.z};
}
__global__ void masses(const particle* all, float* out) { out[id()] = all[id()].mass; }
__global__ void to_grey(const uchar3* in, unsigned char* out) {
  const uchar3 pixel = in[id()];
  out[id()] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}
__global__ void interleave(const float* planes, float* out, unsigned channels) {
  for (unsigned c = 0; c < channels; ++c) out[id() * channels + c] = planes[c * all_threads() + id()];
}
__global__ void separate(const float* in, float* planes, unsigned channels) {
  for (unsigned c = 0; c < channels; ++c) planes[c * all_threads() + id()] = in[id() * channels + c];
}

__global__ void embed(const float* table, const unsigned* keys, float* out, unsigned rows, unsigned width) {
  out[id()] = table[below(keys[id() / width], rows) * width + id() % width];
}
__global__ void add_rows(const float* in, const unsigned* keys, float* table, unsigned rows) {
  atomicAdd(table + below(keys[id() / 64], rows) * 64 + id() % 64, in[id()]);
}
__global__ void probe(const uint2* slots, const unsigned* keys, unsigned* out, unsigned n) {
  unsigned at = below(keys[id()], n - 8);
  for (int tries = 0; tries < 8 && slots[at].x % 2 != 0; ++tries) ++at;
  out[id()] = slots[at].y;
}
__global__ void bisect(const float* sorted, const unsigned* keys, unsigned* out, unsigned n) {
  unsigned at = 0;
  for (unsigned step = n / 2, key = keys[id()]; step > 0; step /= 2) at += sorted[at + step] > 0 ? key & step : 0;
  out[id()] = at;
}
__global__ void nearby(const float* in, const unsigned* keys, float* out, unsigned reach) {
  out[id()] = in[id() + below(keys[id()], reach)];
}
__global__ void sparse_by_threads(const float* values, const unsigned* columns, const float* x, float* y,
                                  unsigned mean) {
  float total = 0;
  for (unsigned i = row_start(id(), mean), end = row_start(id() + 1, mean); i < end; ++i) {
    total += values[i] * x[id() + below(columns[i], 2048)];
  }
  y[id()] = total;
}
__global__ void largest_by_warps(const unsigned* keys, unsigned* out) {
  const unsigned most = __reduce_max_sync(whole_warp, keys[id()]);
  if (threadIdx.x % 32 == 0) atomicMax(out, most);
}
__global__ void segment_sums(const float* in, float* out, unsigned length) { atomicAdd(out + id() / length, in[id()]); }
__global__ void substitute(const uchar4* in, const unsigned char* table, uchar4* out) {
  __shared__ unsigned char near[256];
  near[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  for (unsigned i = blockIdx.x * 2048 + threadIdx.x; i < (blockIdx.x + 1) * 2048; i += 256) {
    out[i] = {near[in[i].x], near[in[i].y], near[in[i].z], near[in[i].w]};
  }
}

__global__ void softmax(const float* in, float* out, unsigned width) {
  const unsigned first = id() / 32 * width;
  float total = 0;
  for (unsigned i = id() % 32; i < width; i += 32) total += __expf(in[first + i]);
  total = 1 / warp_sum(total);
  for (unsigned i = id() % 32; i < width; i += 32) out[first + i] = __expf(in[first + i]) * total;
}
__global__ void matrix_vector(const float4* m, const float4* v, float* out, unsigned width) {
  float total = 0;
  for (unsigned i = id() % 32; i < width; i += 32) {
    const float4 p = m[id() / 32 * width + i], q = v[i];
    total += p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w;
  }
  total = warp_sum(total);
  if (id() % 32 == 0) out[id() / 32] = total;
}
__global__ void nearest(const float* points, const float* centre, float* out, unsigned features) {
  float total = 0;
  for (unsigned i = 0; i < features; ++i) total += fabsf(points[id() * features + i] - centre[i]);
  out[id()] = total;
}
__global__ void seven_points(const float* in, float* out, unsigned n) {
  const unsigned i = ((blockIdx.z + 1) * n + id_y()) * n + id();
  out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}
template <int Side>
__global__ void blur(const float* in, float* out, unsigned n) {
  float total = 0;
  for (int y = 0; y < Side; ++y) {
    for (int x = 0; x < Side; ++x) total += in[(id_y() + y) * n + id() + x];
  }
  out[id_y() * n + id()] = total;
}
__global__ void pool(const float* in, float* out, unsigned n) {
  const float* corner = in + 2 * id_y() * 2 * n + 2 * id();
  out[id_y() * n + id()] = fmaxf(fmaxf(corner[0], corner[1]), fmaxf(corner[2 * n], corner[2 * n + 1]));
}
__global__ void add_swapped(const float* p, const float* q, float* out, unsigned n) {
  out[id() * n + id_y()] = p[id() * n + id_y()] + q[id() * n + id_y()];
}
__global__ void outer(const float* u, const float* v, float* out, unsigned n) {
  out[id_y() * n + id()] = u[id_y()] * v[id()];
}
__global__ void shrink(const unsigned* in, unsigned* out, unsigned n) {
  out[id_y() * n + id()] = in[id_y() * 3 * 3 * n + 3 * id()];
}
__global__ void tiled_product(const float* p, const float* q, float* out, unsigned n) {
  __shared__ float left[16][16], right[16][16];
  float total = 0;
  for (unsigned k = 0; k < n; k += 16) {
    left[threadIdx.y][threadIdx.x] = p[id_y() * n + k + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = q[(k + threadIdx.y) * n + id()];
    __syncthreads();
    for (int i = 0; i < 16; ++i) total += left[threadIdx.y][i] * right[i][threadIdx.x];
    __syncthreads();
  }
  out[id_y() * n + id()] = total;
}

void streams(const suite& s) {
  s.run("axpy of floats", axpy<float>, 10 * mega / 512, 512, s.a, s.b, 10 * mega - 5);
  s.run("axpy of halves", axpy<__half>, 8 * mega / 256, 256, s.a, s.b, 8 * mega);
  s.run("axpy of doubles, blocks of 64", axpy<double>, 4 * mega / 64, 64, s.a, s.b, 4 * mega);
  s.run("Adam", adam, 4 * mega / 256, 256, s.a, s.b, s.c, s.c + 32 * mega);
  s.run("floats to halves", to_halves, 6 * mega / 128, 128, s.a, s.b);
  s.run("reverse", reverse, 6 * mega / 256, 256, s.a, s.b, 6 * mega);
  s.run("dot", dot, 528, 512, s.a, s.b, s.c, 8 * mega);
  s.run("dot, 64 blocks", dot, 64, 256, s.a, s.b, s.c, 2 * mega);
  s.run("cp.async through a tile", staged_scale, 6144, 256, s.a, s.b);
  s.run("fill one in 10", masked_fill, 12 * mega / 256, 256, s.keys, s.b, 10);
  s.run("scan in blocks", block_scan, 6 * mega / 256, 256, s.keys, s.b);
  s.run("butterfly, gap 2", butterfly, 6 * mega / 256, 256, s.b, 2);
  s.run("butterfly, gap 1M", butterfly, 6 * mega / 256, 256, s.b, mega);
}

void records(const suite& s) {
  s.run("drift particles", drift, 2 * mega / 256, 256, s.b);
  s.run("one member", masses, 3 * mega / 256, 256, s.a, s.b);
  s.run("RGB to grey", to_grey, 8 * mega / 256, 256, s.a, s.b);
  s.run("interleave 3 planes", interleave, 3 * mega / 256, 256, s.a, s.b, 3);
  s.run("interleave 16 planes", interleave, mega / 512, 256, s.a, s.b, 16);
  s.run("separate 5 planes", separate, 2 * mega / 256, 256, s.a, s.b, 5);
  s.run("separate 32 planes", separate, mega / 1024, 256, s.a, s.b, 32);
}

void indices(const suite& s) {
  s.run("embed rows of 128", embed, 8 * mega / 256, 256, s.a, s.keys, s.b, 400000, 128);
  s.run("embed rows of 8", embed, 6 * mega / 256, 256, s.a, s.keys, s.b, 6 * mega, 8);
  s.run("add to random rows", add_rows, 6 * mega / 256, 256, s.a, s.keys, s.b, 50000);
  s.run("probe 8 MiB", probe, 2 * mega / 256, 256, s.keys + 8 * mega, s.keys, s.b, mega);
  s.run("probe 64 MiB", probe, 2 * mega / 256, 256, s.keys, s.keys, s.b, 8 * mega);
  s.run("bisect 64 MiB", bisect, mega / 512, 256, s.a, s.keys, s.b, 16 * mega);
  s.run("gather within 64", nearby, 8 * mega / 256, 256, s.a, s.keys, s.b, 64);
  s.run("gather within 64K", nearby, 4 * mega / 256, 256, s.a, s.keys, s.b, 65536);
  s.run("sparse rows of 7", sparse_by_threads, mega / 512, 256, s.a, s.keys, s.c, s.b, 7);
  s.run("sparse rows of 40", sparse_by_threads, 512, 256, s.a, s.keys, s.c, s.b, 40);
  s.run("a maximum from each warp", largest_by_warps, 2 * mega / 256, 256, s.keys, s.b);
  s.run("atomic sums of 20", segment_sums, 4 * mega / 256, 256, s.a, s.b, 20);
  s.run("substitute bytes", substitute, 4096, 256, s.keys, s.a, s.b);
}

void matrices(const suite& s) {
  const dim3 flat(32, 8), square(16, 16);
  s.run("softmax of 1,000", softmax, 1024, 256, s.a, s.b, 1000);
  s.run("softmax of 16,384", softmax, 128, 128, s.a, s.b, 16384);
  s.run("matrix times vector", matrix_vector, 768, 256, s.a, s.b, s.c, 1024);
  s.run("distances in 34 features", nearest, 1536, 256, s.a, s.b, s.c, 34);
  s.run("seven points", seven_points, {8, 32, 126}, flat, s.a, s.b, 256);
  s.run("blur 3 by 3", blur<3>, {160, 160}, square, s.a, s.b, 2560);
  s.run("blur 7 by 7", blur<7>, {48, 192}, flat, s.a, s.b, 1541);
  s.run("pool 2 by 2", pool, {128, 128}, square, s.a, s.b, 2048);
  s.run("add with x and y swapped", add_swapped, {128, 128}, square, s.a, s.b, s.c, 2048);
  s.run("outer product", outer, {12, 3072}, 256, s.a, s.b, s.c, 3072);
  s.run("shrink by 3", shrink, {64, 256}, flat, s.a, s.b, 2048);
  s.run("tiled product", tiled_product, {32, 32}, square, s.a, s.b, s.c, 512);
}

int main(int argc, char** argv) {
  const suite launches(argc, argv);
  streams(launches);
  records(launches);
  indices(launches);
  matrices(launches);
}
