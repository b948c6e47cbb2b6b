// What ordinary CUDA C++ turns into: calls, address spaces, printf, the heap, textures and the math library.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

constexpr int threads = 210, words = 4096;

__device__ unsigned global_id() {
  return ((blockIdx.y * gridDim.x + blockIdx.x) * blockDim.z + threadIdx.z) * blockDim.y * blockDim.x +
         threadIdx.y * blockDim.x + threadIdx.x;
}

struct mixed {
  char tag;
  double weight;
  short parts[3];
};

__device__ __noinline__ mixed rotate(mixed value, int by) {
  value.parts[by % 3] += value.tag;
  return {static_cast<char>(value.tag - by), value.weight * 0.5, {value.parts[1], value.parts[2], value.parts[0]}};
}

__device__ unsigned fibonacci(unsigned n, unsigned* calls) {
  ++*calls;
  return n < 2 ? n : fibonacci(n - 1, calls) + fibonacci(n - 2, calls);
}

__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned square(unsigned x) { return x * x; }
__device__ unsigned (*functions[])(unsigned) = {twice, square, scramble};

struct shape {
  __device__ virtual unsigned area(unsigned side) const { return side; }
  __device__ virtual ~shape() {}
};
struct triangle : shape {
  __device__ unsigned area(unsigned side) const override { return side * side / 2; }
};

__global__ void calls(const unsigned* in, unsigned* out) {
  const unsigned v = in[global_id()];
  const mixed turned = rotate(rotate({static_cast<char>(v), v * 1.0, {1, -2, 3}}, v), v / 3);
  unsigned count = 0;
  const shape* made = v % 2 == 0 ? new shape : new triangle;
  out[global_id()] = turned.tag + turned.parts[0] * 7 + static_cast<unsigned>(turned.weight) +
                     fibonacci(v % 7, &count) + functions[v % 3](v) + made->area(v % 100);
  out[threads + global_id()] = count;
  delete made;
}

__global__ void branches(const unsigned* in, unsigned* out) {
  unsigned v = in[global_id()];
  for (int step = 0; step < 20; ++step) {
    // clang-format off
    switch (v % 11) {
      case 0: v += 17; break;
      case 1: v ^= in[step]; [[fallthrough]];
      case 2: v *= 3; break;
      case 3: v >>= 1; continue;
      case 4: if (step > 15) goto done; v -= 9; break;
      case 5: v = __brev(v); break;
      case 6: while (v % 4 != 1) v = scramble(v); break;
      case 7: if (step == 3) return; [[fallthrough]];
      default: v = v / 7 + step;
    }
    // clang-format on
    v += step;
  }
done:
  out[global_id()] = v;
}

__constant__ short table[5] = {-3, 1, 4, -1, 5};
__device__ unsigned counters[7] = {9, 8};
__device__ unsigned* second_counter = &counters[1];
__managed__ unsigned managed_value = 11;

struct settings {
  unsigned char scale[13];
  long long bias;
};

__device__ __noinline__ unsigned read_any(const unsigned* anywhere) {
  return *anywhere + 100 * __isShared(anywhere) + 200 * __isLocal(anywhere) + 400 * __isGlobal(anywhere);
}

__global__ void spaces(const unsigned* in, unsigned* out, const __grid_constant__ settings fixed, settings copied) {
  extern __shared__ unsigned dynamic[];
  __shared__ signed char bytes[35];
  const unsigned v = in[global_id()], rank = global_id() % 35;
  unsigned own[9];
  for (int i = 0; i < 9; ++i) own[i] = v * i;
  dynamic[rank] = v;
  bytes[rank] = static_cast<signed char>(v);
  copied.scale[v % 13] += 1;
  __syncthreads();
  const unsigned* choices[] = {&own[v % 9], &dynamic[34 - rank], in + rank, second_counter};
  out[global_id()] = read_any(choices[v % 4]) + bytes[v % 35] * table[v % 5] + fixed.scale[v % 13] +
                     copied.scale[rank % 13] + fixed.bias + managed_value +
                     __ldcs(reinterpret_cast<const char4*>(in) + v % 99).z;
}

__global__ void stack(const unsigned* in, unsigned* out) {
  const unsigned v = in[global_id()], count = v % 9 + 1;
  auto* first = static_cast<unsigned char*>(alloca(count));
  auto* second = static_cast<unsigned*>(alloca(count * sizeof(unsigned)));
  for (unsigned i = 0; i < count; ++i) first[i] = second[i] = scramble(v + i);
  out[global_id()] = first[v / 9 % count] + second[v / 99 % count];
}

__global__ void wide_integers(const unsigned* in, unsigned* out) {
  const unsigned v = in[global_id()];
  const __int128 big = (static_cast<__int128>(scramble(v)) << 90) - scramble(v + 1) * 0x12345678LL;
  const __int128 result = big / (v + 3) * 5 % (static_cast<__int128>(v + 1) << 50);
  out[global_id()] = static_cast<unsigned>(result >> 40) + __vaddus4(v, scramble(v)) + __vcmpgts2(v, scramble(v)) +
                     __vabsdiffu4(v, 77) + __vimax3_s32(v, 5, scramble(v)) + __fns(v, 0, 2) +
                     __hadd(static_cast<int>(v), -9);
}

__global__ void exact_math(const unsigned* in, unsigned* out) {
  const float x = in[global_id()] / 977.0F - 500, y = in[global_id() + 1] / 3331.0F + 0.5F;
  const __half2 h = __hfma2(__floats2half2_rn(x, y), __float2half2_rn(0.3F), __floats2half2_rn(y, 1));
  const __nv_bfloat16 b = __hmax(__float2bfloat16(x) + __float2bfloat16(y), __float2bfloat16(-7));
  int exponent = 0;
  const float results[] = {x * y - y,
                           fmodf(x, y),
                           sqrtf(y),
                           roundf(x),
                           frexpf(x, &exponent),
                           ldexpf(y, exponent),
                           sinf(x),
                           cosf(x * 1e6F),
                           logf(y),
                           __low2float(h),
                           __high2float(h),
                           __bfloat162float(b),
                           static_cast<float>(sin(x * 1e12)),
                           static_cast<float>(exp(x / 9.0)),
                           remainderf(x, y),
                           nextafterf(x, y)};
  for (int i = 0; i < 16; ++i) out[i * threads + global_id()] = __float_as_uint(results[i]);
}

__global__ void approximate_math(float* out) {
  const float x = 0.61F * threadIdx.x + 0.2F;
  const double d = x;
  const double results[] = {
      expf(x),    powf(x, 2.5F), tanf(x),           atan2f(x, 2),  erff(x),          tanhf(x),  cbrtf(x),
      lgammaf(x), __expf(x),     rsqrtf(x),         log(d),        pow(d, d),        tgamma(d), j0(d),
      erfc(d),    asinh(d),      normcdfinv(d / 9), hypot(d, 3.0), __fdividef(3, x), sinpi(d)};
  for (int i = 0; i < 20; ++i) out[i * 4 + threadIdx.x] = static_cast<float>(results[i]);
}

__global__ void textures(cudaTextureObject_t floats, cudaTextureObject_t bytes, cudaTextureObject_t scaled,
                         float* out) {
  const int index = static_cast<int>(global_id()) - 5;
  const char4 small = tex1Dfetch<char4>(bytes, index);
  out[global_id()] = tex1Dfetch<float2>(floats, index).y + small.x * 3 + small.w;
  out[threads + global_id()] = tex1Dfetch<float>(scaled, index);
}

template <class T>
cudaTextureObject_t make_texture(void* data, size_t count, cudaTextureReadMode mode) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<T>(), count * sizeof(T)};
  cudaTextureDesc sampling{};
  sampling.readMode = mode;
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

__global__ void print() {
  const char word[] = {'a', static_cast<char>('b' + threadIdx.x), 0};
  printf("%d|%5u|%-4x|%lld|%c|%s|%.1s|%8.3f|%e|%g|%%|%hd|%+05ld\n", -static_cast<int>(threadIdx.x), 7U, 255,
         -(1LL << 40), 'z', word, "cut", 3.14159F, 1e-9, 0.5, static_cast<short>(-2), 42L);
}

int main() {
  unsigned* in = random_array<unsigned>(words, 1000000);
  unsigned* out = random_array<unsigned>(words, 1);
  const dim3 grid(3, 2), block(5, 7);
  check(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  calls<<<grid, block>>>(in, out);
  print_digest("calls", out, words);
  branches<<<1, dim3(5, 6, 7)>>>(in, out);
  print_digest("branches", out, words);
  managed_value += 2;
  const settings values{{1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 7}, -5};
  spaces<<<grid, block, 35 * sizeof(unsigned)>>>(in, out, values, values);
  print_digest("spaces", out, words);
  stack<<<grid, block>>>(in, out);
  print_digest("stack", out, words);
  wide_integers<<<grid, block>>>(in, out);
  print_digest("wide_integers", out, words);
  exact_math<<<grid, block>>>(in, out);
  for (int i = 0; i < 16; ++i) print_digest("exact_math", out + i * threads, threads);

  float* reals = random_array<float>(words, 100);
  textures<<<grid, block>>>(make_texture<float2>(random_array<float>(400, 50), 200, cudaReadModeElementType),
                            make_texture<char4>(in, 190, cudaReadModeElementType),
                            make_texture<unsigned char>(in, 150, cudaReadModeNormalizedFloat), reals);
  print_digest("textures", reals, words);
  approximate_math<<<1, 4>>>(reals);
  print_approximately("approximate_math", reals, 80);

  print<<<1, 3>>>();
  std::printf("the host prints before it waits\n");
  check(cudaDeviceSynchronize());
}
