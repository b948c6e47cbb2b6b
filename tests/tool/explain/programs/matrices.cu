// Dense products, stencils and image filters.
#include "harness.cuh"

__device__ int x_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int y_id() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void product_plain(const float* a, const float* b, float* c, int n) {
  if (x_id() >= n || y_id() >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y_id() * n + k] * b[k * n + x_id()];
  c[y_id() * n + x_id()] = sum;
}
template <class T, int Side>
__global__ void product_tiled(const T* a, const T* b, T* c, int n) {
  __shared__ T left[Side][Side], right[Side][Side];
  const int x = threadIdx.x, y = threadIdx.y;
  T sum = 0;
  for (int first = 0; first < n; first += Side) {
    left[y][x] = y_id() < n && first + x < n ? a[y_id() * n + first + x] : 0;
    right[y][x] = x_id() < n && first + y < n ? b[(first + y) * n + x_id()] : 0;
    __syncthreads();
    for (int k = 0; k < Side; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (x_id() < n && y_id() < n) c[y_id() * n + x_id()] = sum;
}
__global__ void product_registers(const float* a, const float* b, float* c, int n) {
  __shared__ float left[64][8], right[8][64];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sum[4][4] = {};
  for (int first = 0; first < n; first += 8) {
    for (int i = threadIdx.x; i < 512; i += 256) {
      left[i / 8][i % 8] = a[(blockIdx.y * 64 + i / 8) * n + first + i % 8];
      right[i / 64][i % 64] = b[(first + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sum[i][j] += left[y * 4 + i][k] * right[k][x * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) c[(blockIdx.y * 64 + y * 4 + i) * n + blockIdx.x * 64 + x * 4 + j] = sum[i][j];
}
__global__ void matrix_vector(const float* a, const float* v, float* out, int n) {
  extern __shared__ float staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = v[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[x_id() * n + k] * staged[k];
  out[x_id()] = sum;
}
__global__ void transpose_plain(const float* in, float* out, int n) {
  if (x_id() < n && y_id() < n) out[x_id() * n + y_id()] = in[y_id() * n + x_id()];
}
__global__ void stencil_line(const float* in, float* out) {
  __shared__ float line[128 + 6];
  line[threadIdx.x + 3] = in[x_id() + 3];
  if (threadIdx.x < 3) {
    line[threadIdx.x] = in[x_id()];
    line[threadIdx.x + 131] = in[x_id() + 131];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 7; ++i) sum += line[threadIdx.x + i];
  out[x_id()] = sum;
}
__global__ void jacobi(const double* in, double* out, int n) {
  const int x = x_id(), y = y_id(), at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]) / 4;
}
__global__ void stencil_volume(const float* __restrict__ in, float* __restrict__ out, int n) {
  const int x = x_id(), y = y_id();
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  for (int z = 1; z < n - 1; ++z) {
    const int at = (z * n + y) * n + x;
    out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n] - 6 * in[at];
  }
}
__constant__ float taps[25];
__global__ void convolve(const float* in, float* out, int n) {
  __shared__ float tile[20][20];
  for (int y = threadIdx.y; y < 20; y += 16)
    for (int x = threadIdx.x; x < 20; x += 16) {
      const int column = blockIdx.x * 16 + x - 2, row = blockIdx.y * 16 + y - 2;
      tile[y][x] = column >= 0 && row >= 0 && column < n && row < n ? in[row * n + column] : 0;
    }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 25; ++i) sum += taps[i] * tile[threadIdx.y + i / 5][threadIdx.x + i % 5];
  if (x_id() < n && y_id() < n) out[y_id() * n + x_id()] = sum;
}
__global__ void box_blur(const unsigned char* in, unsigned char* out, int n, int radius) {
  if (x_id() >= n || y_id() >= n) return;
  int sum = 0, count = 0;
  for (int y = y_id() - radius; y <= y_id() + radius; ++y)
    for (int x = x_id() - radius; x <= x_id() + radius; ++x)
      if (x >= 0 && y >= 0 && x < n && y < n) sum += in[y * n + x], ++count;
  out[y_id() * n + x_id()] = sum / count;
}
__global__ void grey(const uchar3* in, unsigned char* out) {
  const uchar3 pixel = in[x_id()];
  out[x_id()] = (pixel.x * 77 + pixel.y * 150 + pixel.z * 29) >> 8;
}
__global__ void attract(const float4* bodies, float3* forces, int n) {
  __shared__ float4 tile[64];
  const float4 self = bodies[x_id()];
  float3 force = {};
  for (int first = 0; first < n; first += 64) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 64; ++i) {
      const float dx = tile[i].x - self.x, dy = tile[i].y - self.y, dz = tile[i].z - self.z;
      const float pull = tile[i].w * rsqrtf(dx * dx + dy * dy + dz * dz + 1);
      force = {force.x + dx * pull, force.y + dy * pull, force.z + dz * pull};
    }
    __syncthreads();
  }
  forces[x_id()] = force;
}

int main() {
  constexpr int size = 32768;
  float* a = random_array<float>(size, 10);
  float* b = random_array<float>(size, 10);
  float* c = random_array<float>(size, 1);
  double* wide = random_array<double>(size, 10);
  unsigned char* image = random_array<unsigned char>(size, 256);
  const dim3 grid(4, 4), block(16, 16);
  product_plain<<<grid, block>>>(a, b, c, 59);
  product_tiled<float, 16><<<grid, block>>>(a, b, c, 59);
  product_tiled<float, 32><<<dim3(2, 2), dim3(32, 32)>>>(a, b, c, 64);
  product_tiled<double, 16><<<grid, block>>>(wide, wide + 4096, (double*)c, 64);
  product_registers<<<1, 256>>>(a, b, c, 64);
  matrix_vector<<<2, 64, 512>>>(a, b, c, 123);
  transpose_plain<<<grid, block>>>(a, c, 61);
  stencil_line<<<16, 128>>>(a, c);
  jacobi<<<grid, block>>>(wide, (double*)c, 61);
  stencil_volume<<<dim3(1, 4), dim3(32, 8)>>>(a, c, 29);
  convolve<<<grid, block>>>(a, c, 61);
  box_blur<<<grid, block>>>(image, (unsigned char*)c, 61, 2);
  grey<<<16, 128>>>((uchar3*)image, (unsigned char*)c);
  attract<<<4, 64>>>((float4*)a, (float3*)c, 256);
  check(cudaDeviceSynchronize());
}
