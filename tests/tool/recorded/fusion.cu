// Everyday floating-point kernels, whose last bits depend on which products ptxas fuses.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

constexpr int count = 256;

template <class T>
__device__ T input(const int* in, int i) {
  return in[i % count] / T(37813) - T(1.3);
}

template <class T>
__global__ void mandelbrot(const int* in, T* out) {
  const T cx = input<T>(in, threadIdx.x) / 2, cy = input<T>(in, threadIdx.x + 1) / 2;
  T x = 0, y = 0;
  for (int i = 0; i < 30 && x * x + y * y < 4; ++i) {
    const T next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[threadIdx.x] = x;
}

template <class T>
__global__ void gravity(const int* in, T* out) {
  T pull = 0;
  for (int j = 0; j < 21; ++j) {
    const T dx = input<T>(in, j) - input<T>(in, threadIdx.x), dy = input<T>(in, j + 50) - input<T>(in, threadIdx.x + 9);
    const T inverse = 1 / sqrt(dx * dx + dy * dy + T(0.01));
    pull -= dx * inverse * inverse * inverse;
  }
  out[threadIdx.x] = pull;
}

template <class T>
__global__ void geometry(const int* in, T* out) {
  T a[3], b[3], c[3];
  for (int i = 0; i < 3; ++i) a[i] = input<T>(in, threadIdx.x + i), b[i] = input<T>(in, threadIdx.x + 7 + i);
  for (int i = 0; i < 3; ++i) c[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
  const T discriminant = c[1] * c[1] - 4 * c[0] * c[2];
  out[threadIdx.x] = discriminant > 0 ? (-c[1] - sqrt(discriminant)) / (2 * c[0]) : (1 - a[0]) * b[0] - a[0] * c[0];
}

template <class T>
__global__ void stencil(const int* in, T* out) {
  __shared__ T cells[count];
  T own = input<T>(in, threadIdx.x);
  for (int step = 0; step < 5; ++step) {
    cells[threadIdx.x] = own;
    __syncthreads();
    own += T(0.23) * (cells[(threadIdx.x + 1) % count] - 2 * own + cells[(threadIdx.x + count - 1) % count]) -
           T(0.1) * own * own;
    __syncthreads();
  }
  out[threadIdx.x] = own;
}

template <class T>
__global__ void butterflies(const int* in, T* out) {
  T re = input<T>(in, threadIdx.x), im = input<T>(in, threadIdx.x + 3);
  for (int step = 1; step < 32; step *= 2) {
    const T wr = input<T>(in, step), wi = input<T>(in, step + 40);
    const T other_re = __shfl_xor_sync(~0U, re, step), other_im = __shfl_xor_sync(~0U, im, step);
    const T tr = wr * other_re - wi * other_im, ti = wr * other_im + wi * other_re;
    re = threadIdx.x & step ? re - tr : re + tr;
    im = threadIdx.x & step ? im - ti : im + ti;
  }
  out[threadIdx.x] = re - im / 4;
}

template <class T>
__global__ void narrow(const int* in, float* out) {
  T sum = T(0.0F);
  for (int j = 0; j < 9; ++j) sum += T(input<float>(in, threadIdx.x + j)) * T(input<float>(in, j));
  out[threadIdx.x] = sum * sum - T(input<float>(in, 0));
}

template <class T>
void run(const char* name, void (*kernel)(const int*, T*)) {
  T* out = random_array<T>(count, 1);
  kernel<<<1, count>>>(random_array<int>(count, 100000), out);
  print_digest(name, out, count);
}

int main() {
#define RUN(kernel) run(#kernel, kernel)
  RUN(mandelbrot<float>);
  RUN(mandelbrot<double>);
  RUN(gravity<float>);
  RUN(gravity<double>);
  RUN(geometry<float>);
  RUN(geometry<double>);
  RUN(stencil<float>);
  RUN(stencil<double>);
  RUN(butterflies<float>);
  RUN(butterflies<double>);
  RUN(narrow<__half>);
  RUN(narrow<__nv_bfloat16>);
}
