// Reductions, scans, histograms and sorts.
#include "harness.cuh"

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void reduce_modulo(const float* in, float* out, int n) {
  extern __shared__ float partial[];
  partial[threadIdx.x] = thread_id() < n ? in[thread_id()] : 0;
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}
__global__ void reduce_strided(const float* in, float* out, int n) {
  __shared__ float partial[256];
  partial[threadIdx.x] = thread_id() < n ? in[thread_id()] : 0;
  __syncthreads();
  for (int step = 1; step < 256; step *= 2) {
    const int at = 2 * step * threadIdx.x;
    if (at < 256) partial[at] += partial[at + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}
template <class T>
__global__ void reduce_halving(const T* in, T* out, int n) {
  __shared__ T partial[256];
  T sum = 0;
  for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}
__global__ void dot_shuffle(const float4* a, const float4* b, float* out, int n) {
  __shared__ float warps[8];
  float sum = 0;
  for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x)
    sum += a[i].x * b[i].x + a[i].y * b[i].y + a[i].z * b[i].z + a[i].w * b[i].w;
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < 8; ++warp) sum += warps[warp];
    atomicAdd(out, sum);
  }
}
__global__ void scan_doubling(const int* in, int* out) {
  __shared__ int buffer[2][256];
  int side = 0;
  buffer[0][threadIdx.x] = in[thread_id()];
  __syncthreads();
  for (int step = 1; step < 256; step *= 2, side ^= 1) {
    int value = buffer[side][threadIdx.x];
    if (threadIdx.x >= step) value += buffer[side][threadIdx.x - step];
    buffer[side ^ 1][threadIdx.x] = value;
    __syncthreads();
  }
  out[thread_id()] = buffer[side][threadIdx.x];
}
__global__ void scan_tree(const int* in, int* out, int n) {
  extern __shared__ int tree[];
  const int t = threadIdx.x, first = blockIdx.x * n;
  tree[2 * t] = in[first + 2 * t];
  tree[2 * t + 1] = in[first + 2 * t + 1];
  int gap = 1;
  for (int width = n / 2; width > 0; width /= 2, gap *= 2) {
    __syncthreads();
    if (t < width) tree[gap * (2 * t + 2) - 1] += tree[gap * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int width = 1; width < n; width *= 2) {
    gap /= 2;
    __syncthreads();
    if (t < width) {
      const int left = gap * (2 * t + 1) - 1, right = left + gap, carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[first + 2 * t] = tree[2 * t];
  out[first + 2 * t + 1] = tree[2 * t + 1];
}
__global__ void histogram_global(const unsigned char* in, int* bins, int n) {
  if (thread_id() < n) atomicAdd(bins + in[thread_id()], 1);
}
template <class Count>
__global__ void histogram_shared(const unsigned char* in, Count* bins, int n) {
  __shared__ Count counts[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) counts[i] = 0;
  __syncthreads();
  for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) atomicAdd(counts + in[i], Count(1));
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(bins + i, counts[i]);
}
__global__ void histogram_private(const unsigned char* in, int* out, int each) {
  int counts[64] = {};
  for (int i = 0; i < each; ++i) ++counts[in[i * gridDim.x * blockDim.x + thread_id()] % 64];
  int best = 0;
  for (int i = 0; i < 64; ++i) best = max(best, counts[i]);
  out[thread_id()] = best;
}
__global__ void bitonic_sort(int* keys) {
  __shared__ int tile[256];
  const unsigned t = threadIdx.x;
  tile[t] = keys[thread_id()];
  __syncthreads();
  for (unsigned size = 2; size <= 256; size *= 2)
    for (unsigned gap = size / 2; gap > 0; gap /= 2) {
      const unsigned other = t ^ gap;
      if (other > t && (tile[t] > tile[other]) == ((t & size) == 0)) {
        const int kept = tile[t];
        tile[t] = tile[other];
        tile[other] = kept;
      }
      __syncthreads();
    }
  keys[thread_id()] = tile[t];
}
__global__ void softmax_rows(const float* in, float* out, int columns) {
  const float* row = in + thread_id() / 32 * columns;
  const int lane = threadIdx.x % 32;
  float top = -1e30f, sum = 0;
  for (int i = lane; i < columns; i += 32) top = fmaxf(top, row[i]);
  for (int half = 16; half > 0; half /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, half));
  for (int i = lane; i < columns; i += 32) sum += expf(row[i] - top);
  for (int half = 16; half > 0; half /= 2) sum += __shfl_xor_sync(~0u, sum, half);
  for (int i = lane; i < columns; i += 32) out[row - in + i] = expf(row[i] - top) / sum;
}
__global__ void arg_max(const float* in, int* out) {
  struct entry {
    float value;
    int index;
  };
  __shared__ entry best[128];
  best[threadIdx.x] = {in[thread_id()], thread_id()};
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (threadIdx.x < half && best[threadIdx.x + half].value > best[threadIdx.x].value)
      best[threadIdx.x] = best[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = best[0].index;
}

int main() {
  constexpr int n = 8192;
  float* in = random_array<float>(n, 100);
  float* out = random_array<float>(n, 1);
  double* wide = random_array<double>(n, 100);
  int* keys = random_array<int>(n, 10000);
  int* counts = random_array<int>(n, 1);
  unsigned char* bytes = random_array<unsigned char>(n, 256);
  reduce_modulo<<<16, 256, 1024>>>(in, out, 4001);
  reduce_strided<<<16, 256>>>(in, out, 4001);
  reduce_halving<<<4, 256>>>(in, out, 8001);
  reduce_halving<<<4, 256>>>(wide, (double*)out, 8001);
  dot_shuffle<<<2, 256>>>((float4*)in, (float4*)in + 1024, out, 1001);
  scan_doubling<<<8, 256>>>(keys, counts);
  scan_tree<<<8, 128, 1024>>>(keys, counts, 256);
  histogram_global<<<32, 256>>>(bytes, counts, 8001);
  histogram_shared<<<4, 128>>>(bytes, counts, 8001);
  histogram_shared<<<4, 128>>>(bytes, out, 8001);
  histogram_private<<<2, 128>>>(bytes, counts, 30);
  bitonic_sort<<<4, 256>>>(keys);
  softmax_rows<<<8, 128>>>(in, out, 203);
  arg_max<<<16, 128>>>(in, counts);
  check(cudaDeviceSynchronize());
}
