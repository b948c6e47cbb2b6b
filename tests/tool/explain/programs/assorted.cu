// Kernels from machine learning, imaging, simulation and data processing.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include "harness.cuh"

__device__ int x_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int y_id() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void axpy_half(const __half2* x, __half2* y, int n) {
  for (int i = x_id(); i < n; i += gridDim.x * blockDim.x) y[i] = __hfma2(x[i], __float2half2_rn(2), y[i]);
}
__global__ void layer_norm(const float* in, const float* gain, float* out, int columns) {
  __shared__ float sums[32], squares[32], mean, scale;
  const float* row = in + blockIdx.x * columns;
  float sum = 0, square = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += row[i], square += row[i] * row[i];
  for (int half = 16; half > 0; half /= 2)
    sum += __shfl_xor_sync(~0u, sum, half), square += __shfl_xor_sync(~0u, square, half);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum, squares[threadIdx.x / 32] = square;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < blockDim.x / 32; ++warp) sum += sums[warp], square += squares[warp];
    mean = sum / columns;
    scale = rsqrtf(square / columns - mean * mean + 1e-5f);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[blockIdx.x * columns + i] = (row[i] - mean) * scale * gain[i];
}
__global__ void embed(const int* tokens, const float* table, float* out, int width) {
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[blockIdx.x * width + i] = table[tokens[blockIdx.x] % 100 * width + i];
}
__global__ void max_pool(const float* in, float* out, int side) {
  if (x_id() >= side / 2 || y_id() >= side / 2) return;
  const float* corner = in + 2 * y_id() * side + 2 * x_id();
  out[y_id() * (side / 2) + x_id()] = fmaxf(fmaxf(corner[0], corner[1]), fmaxf(corner[side], corner[side + 1]));
}
__global__ void attention_scores(const float* queries, const float* keys, float* out) {
  __shared__ float q[16][32], k[16][33];
  for (int i = threadIdx.x; i < 32; i += 16) {
    q[threadIdx.y][i] = queries[y_id() * 32 + i];
    k[threadIdx.y][i] = keys[(blockIdx.x * 16 + threadIdx.y) * 32 + i];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += q[threadIdx.y][i] * k[threadIdx.x][i];
  out[y_id() * 64 + x_id()] = x_id() <= y_id() ? sum : -1e30f;
}
__global__ void nearest_centre(const float* points, const float* centres, int* out, int count) {
  __shared__ float staged[64 * 4];
  for (int i = threadIdx.x; i < count * 4; i += blockDim.x) staged[i] = centres[i];
  __syncthreads();
  float best = 1e30f;
  int chosen = 0;
  for (int centre = 0; centre < count; ++centre) {
    float distance = 0;
    for (int d = 0; d < 4; ++d) {
      const float gap = points[x_id() * 4 + d] - staged[centre * 4 + d];
      distance += gap * gap;
    }
    if (distance < best) best = distance, chosen = centre;
  }
  out[x_id()] = chosen;
}
__global__ void sobel(const unsigned char* in, unsigned char* out, int side) {
  __shared__ unsigned char tile[10][34];
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 340; i += 256) {
    const int x = min(max(int(blockIdx.x * 32 + i % 34) - 1, 0), side - 1);
    const int y = min(max(int(blockIdx.y * 8 + i / 34) - 1, 0), side - 1);
    tile[i / 34][i % 34] = in[y * side + x];
  }
  __syncthreads();
  const auto at = [&](int dy, int dx) { return int(tile[threadIdx.y + dy][threadIdx.x + dx]); };
  const int across = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
  const int down = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
  if (x_id() < side && y_id() < side) out[y_id() * side + x_id()] = min(abs(across) + abs(down), 255);
}
__global__ void resize_bilinear(const uchar4* in, uchar4* out, int from, int to) {
  if (x_id() >= to || y_id() >= to) return;
  const int x = x_id() * (from - 1) / to, y = y_id() * (from - 1) / to;
  const uchar4 a = in[y * from + x], b = in[y * from + x + 1], c = in[(y + 1) * from + x],
               d = in[(y + 1) * from + x + 1];
  out[y_id() * to + x_id()] =
      make_uchar4((a.x + b.x + c.x + d.x) / 4, (a.y + b.y + c.y + d.y) / 4, (a.z + b.z + c.z + d.z) / 4, 255);
}
__global__ void fourier(float2* data) {
  __shared__ float2 tile[256];
  for (int i = threadIdx.x; i < 256; i += 128) tile[__brev(i) >> 24] = data[blockIdx.x * 256 + i];
  for (int half = 1; half < 256; half *= 2) {
    __syncthreads();
    const int k = threadIdx.x % half, at = threadIdx.x / half * 2 * half + k;
    const float c = cospif(float(k) / half), s = -sinpif(float(k) / half);
    const float2 a = tile[at], b = tile[at + half], turned = {b.x * c - b.y * s, b.x * s + b.y * c};
    tile[at] = {a.x + turned.x, a.y + turned.y};
    tile[at + half] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 128) data[blockIdx.x * 256 + i] = tile[i];
}
struct body {
  double position[3], velocity[3];
  float mass;
  int alive;
};
__global__ void advance(body* bodies, int n, double dt) {
  if (x_id() >= n || bodies[x_id()].alive % 4 == 0) return;
  for (int d = 0; d < 3; ++d) bodies[x_id()].position[d] += dt * bodies[x_id()].velocity[d];
}
__global__ void life(const int* in, int* out, int side) {
  int count = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (dx || dy) count += in[(y_id() + dy + side) % side * side + (x_id() + dx + side) % side] & 1;
  out[y_id() * side + x_id()] = count == 3 || (count == 2 && in[y_id() * side + x_id()] & 1);
}
__global__ void probe_table(const int* slots, const int* keys, int* out) {
  unsigned at = keys[x_id()] * 2654435761u >> 20;
  for (int tries = 0; tries < 32; ++tries, at = (at + 1) % 4096) {
    if (slots[at] % 4 == 0) break;
    if (slots[at] % 16 == keys[x_id()] % 16) {
      out[x_id()] = at;
      break;
    }
  }
}
__global__ void merge_runs(const int* a, const int* b, int* out) {
  int i = x_id() * 8, j = i;
  const int end = i + 8;
  for (int k = 0; k < 16; ++k) out[x_id() * 16 + k] = j == end || (i < end && a[i] < b[j]) ? a[i++] : b[j++];
}
__global__ void checksum(const unsigned char* text, const unsigned* table, const int* lengths, unsigned* out) {
  __shared__ unsigned staged[256];
  staged[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  unsigned state = ~0u;
  for (int i = 0; i < lengths[x_id()] % 32; ++i) state = staged[(state ^ text[x_id() * 32 + i]) & 255] ^ state >> 8;
  out[x_id()] = state;
}
__global__ void reduce_volatile(const int* in, int* out) {
  __shared__ int partial[128];
  const int t = threadIdx.x;
  partial[t] = in[blockIdx.x * 256 + t] + in[blockIdx.x * 256 + t + 128];
  __syncthreads();
  if (t < 64) partial[t] += partial[t + 64];
  __syncthreads();
  if (t < 32) {
    volatile int* shared = partial;
    for (int half = 32; half > 0; half /= 2) {
      const int sum = shared[t] + shared[t + half];
      __syncwarp();
      shared[t] = sum;
      __syncwarp();
    }
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}
__global__ void segment_sums(const float* in, float* out, int length) {
  const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  float sum = 0;
  for (int i = tile.thread_rank(); i < length; i += 8) sum += in[x_id() / 8 * length + i];
  for (int half = 4; half > 0; half /= 2) sum += tile.shfl_down(sum, half);
  if (tile.thread_rank() == 0) out[x_id() / 8] = sum;
}
__global__ void shortest_paths(int* distance, int side) {
  __shared__ int tile[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = distance[y_id() * side + x_id()];
  for (int k = 0; k < 16; ++k) {
    __syncthreads();
    if (tile[y][k] + tile[k][x] < tile[y][x]) tile[y][x] = tile[y][k] + tile[k][x];
  }
  distance[y_id() * side + x_id()] = tile[y][x];
}
__global__ void tridiagonal(const float* diagonal, float* rhs, int n) {
  float factor[40];
  const int stride = gridDim.x * blockDim.x;
  factor[0] = 1 / (diagonal[x_id()] + 3);
  for (int i = 1; i < n; ++i) {
    factor[i] = 1 / (diagonal[i * stride + x_id()] + 3 - factor[i - 1]);
    rhs[i * stride + x_id()] -= rhs[(i - 1) * stride + x_id()] * factor[i];
  }
  for (int i = n - 2; i >= 0; --i) rhs[i * stride + x_id()] -= factor[i] * rhs[(i + 1) * stride + x_id()];
}
__global__ void rank_sort(const int* in, int* out) {
  __shared__ int keys[128];
  const int key = keys[threadIdx.x] = in[x_id()];
  __syncthreads();
  int rank = 0;
  for (int i = 0; i < blockDim.x; ++i) rank += keys[i] < key || (keys[i] == key && i < threadIdx.x);
  out[blockIdx.x * 128 + rank] = key;
}
__global__ void channels_last(const short* in, short* out, int pixels, int channels) {
  if (x_id() < pixels * channels) out[x_id()] = in[x_id() % channels * pixels + x_id() / channels];
}

int main() {
  constexpr int size = 32768;
  float* a = random_array<float>(size, 10);
  float* b = random_array<float>(size, 10);
  float* out = random_array<float>(size, 1);
  int* keys = random_array<int>(size, 100000);
  int* more = random_array<int>(size, 100000);
  int* found = random_array<int>(size, 1);
  unsigned char* bytes = random_array<unsigned char>(size, 256);
  const dim3 grid(4, 4), block(16, 16);
  axpy_half<<<4, 128>>>((__half2*)a, (__half2*)out, 3001);
  layer_norm<<<12, 256>>>(a, b, out, 777);
  embed<<<50, 64>>>(keys, a, out, 100);
  max_pool<<<grid, block>>>(a, out, 118);
  attention_scores<<<grid, block>>>(a, b, out);
  nearest_centre<<<4, 128>>>(a, b, found, 23);
  sobel<<<dim3(2, 8), dim3(32, 8)>>>(bytes, (unsigned char*)found, 61);
  resize_bilinear<<<grid, block>>>((uchar4*)bytes, (uchar4*)found, 90, 59);
  fourier<<<4, 128>>>((float2*)b);
  advance<<<8, 128>>>((body*)random_array<int>(size, 1000), 1001, 0.5);
  life<<<grid, block>>>(keys, found, 64);
  probe_table<<<8, 128>>>(keys, more, found);
  merge_runs<<<4, 128>>>(keys, more, found);
  checksum<<<2, 256>>>(bytes, (unsigned*)keys, more, (unsigned*)found);
  reduce_volatile<<<8, 128>>>(keys, found);
  segment_sums<<<4, 128>>>(a, out, 45);
  shortest_paths<<<grid, block>>>(more, 64);
  tridiagonal<<<2, 128>>>(a, out, 37);
  rank_sort<<<4, 128>>>(keys, found);
  channels_last<<<24, 128>>>((short*)keys, (short*)found, 1001, 3);
  check(cudaDeviceSynchronize());
}
