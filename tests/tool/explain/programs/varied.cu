// More kernels of the kinds that people write, with an emphasis on loops whose counts differ between lanes.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "harness.cuh"

__device__ int x_id() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int y_id() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void page_rank(const int* starts, const int* sources, const float* rank, const int* degree, float* next,
                          int n) {
  if (x_id() >= n) return;
  float sum = 0;
  for (int edge = starts[x_id()]; edge < starts[x_id() + 1]; ++edge)
    sum += rank[sources[edge]] / (degree[sources[edge]] + 1);
  next[x_id()] = 0.15f / n + 0.85f * sum;
}
__global__ void segment_max(const int* starts, const int* values, int* out) {
  int best = -1;
  for (int i = starts[x_id()], end = starts[x_id() + 1]; i < end; ++i) best = max(best, values[i]);
  out[x_id()] = best;
}
__global__ void expand_runs(const int* starts, const int* values, int* out) {
  const int value = values[x_id()], end = starts[x_id() + 1];
  for (int i = starts[x_id()]; i < end; ++i) out[i] = value;
}
__global__ void lower_triangle(const float* a, const float* v, float* out, int n) {
  if (x_id() >= n) return;
  float sum = 0;
  for (int k = 0; k <= x_id(); ++k) sum += a[k * n + x_id()] * v[k];
  out[x_id()] = sum;
}
__global__ void string_lengths(const unsigned char* text, int* out) {
  int length = 0;
  while (length < 48 && text[x_id() * 48 + length] > 15) ++length;
  out[x_id()] = length;
}
__global__ void coordinate_product(const int* rows, const int* columns, const float* values, const float* v, float* out,
                                   int n) {
  for (int i = x_id(); i < n; i += gridDim.x * blockDim.x) atomicAdd(out + rows[i] % 512, values[i] * v[columns[i]]);
}
__global__ void column_means(const float* in, float* out, int rows, int columns) {
  __shared__ float partial[8][32];
  float sum = 0;
  if (x_id() < columns)
    for (int row = threadIdx.y; row < rows; row += 8) sum += in[row * columns + x_id()];
  partial[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || x_id() >= columns) return;
  for (int y = 1; y < 8; ++y) sum += partial[y][threadIdx.x];
  out[x_id()] = sum / rows;
}
__global__ void filter_line(const float* in, const float* taps, float* out, int n, int count) {
  extern __shared__ float staged[];
  float* window = staged + count;
  if (threadIdx.x < count) staged[threadIdx.x] = taps[threadIdx.x];
  for (int i = threadIdx.x; i < blockDim.x + count; i += blockDim.x) {
    const int at = blockIdx.x * blockDim.x + i;
    window[i] = at < n ? in[at] : 0;
  }
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += staged[k] * window[threadIdx.x + k];
  if (x_id() < n) out[x_id()] = sum;
}
__global__ void heat(const float* in, float* out, int n) {
  __shared__ float tile[18][18];
  const int x = threadIdx.x + 1, y = threadIdx.y + 1, at = y_id() * n + x_id();
  tile[y][x] = in[at];
  if (x == 1) tile[y][0] = x_id() > 0 ? in[at - 1] : 0;
  if (x == 16) tile[y][17] = x_id() < n - 1 ? in[at + 1] : 0;
  if (y == 1) tile[0][x] = y_id() > 0 ? in[at - n] : 0;
  if (y == 16) tile[17][x] = y_id() < n - 1 ? in[at + n] : 0;
  __syncthreads();
  out[at] = 0.6f * tile[y][x] + 0.1f * (tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x]);
}
__global__ void gram(const double* a, double* out, int n) {
  __shared__ double left[16][16], right[16][16];
  double sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[threadIdx.y][threadIdx.x] = a[y_id() * n + first + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = a[(blockIdx.x * 16 + threadIdx.y) * n + first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[threadIdx.x][k];
    __syncthreads();
  }
  out[y_id() * n + x_id()] = sum;
}
__global__ void odd_even_sort(float* keys) {
  __shared__ float tile[128];
  const int t = threadIdx.x;
  tile[t] = keys[blockIdx.x * 128 + t], tile[t + 64] = keys[blockIdx.x * 128 + t + 64];
  for (int phase = 0; phase < 128; ++phase) {
    __syncthreads();
    const int at = 2 * t + phase % 2;
    if (at < 127 && tile[at] > tile[at + 1]) {
      const float kept = tile[at];
      tile[at] = tile[at + 1], tile[at + 1] = kept;
    }
  }
  __syncthreads();
  keys[blockIdx.x * 128 + t] = tile[t], keys[blockIdx.x * 128 + t + 64] = tile[t + 64];
}
__global__ void stage_points(const float* in, float* out) {
  __shared__ float3 points[128];
  for (int i = threadIdx.x; i < 384; i += 128) ((float*)points)[i] = in[blockIdx.x * 384 + i];
  __syncthreads();
  const float3 p = points[threadIdx.x];
  out[x_id()] = sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
}
__global__ void median_of_nine(const unsigned char* in, unsigned char* out, int n) {
  if (x_id() < 1 || y_id() < 1 || x_id() >= n - 1 || y_id() >= n - 1) return;
  unsigned char window[9];
  for (int i = 0; i < 9; ++i) window[i] = in[(y_id() + i / 3 - 1) * n + x_id() + i % 3 - 1];
  for (int i = 0; i < 5; ++i)
    for (int j = i + 1; j < 9; ++j)
      if (window[j] < window[i]) {
        const unsigned char kept = window[i];
        window[i] = window[j], window[j] = kept;
      }
  out[y_id() * n + x_id()] = window[4];
}
__global__ void walk_tree(const int* features, const float* limits, const float* samples, int* out) {
  int node = 1;
  while (node < 256) node = 2 * node + (samples[x_id() * 16 + features[node] % 16] > limits[node]);
  out[x_id()] = node;
}
__global__ void block_sums(const int* in, int* sums, int* scanned) {
  using reduce = cub::BlockReduce<int, 256>;
  using scan = cub::BlockScan<int, 256>;
  __shared__ reduce::TempStorage reducing;
  __shared__ scan::TempStorage scanning;
  const int sum = reduce(reducing).Sum(in[x_id()]);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
  scan(scanning).ExclusiveSum(in[x_id()], scanned[x_id()]);
}
__global__ void count_digits(const unsigned* keys, unsigned* counts, int n) {
  __shared__ unsigned own[16][64];
  for (auto& digit : own) digit[threadIdx.x] = 0;
  for (int i = x_id(); i < n; i += gridDim.x * blockDim.x) ++own[keys[i] >> 4 & 15][threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 16) return;
  unsigned sum = 0;
  for (int i = 0; i < 64; ++i) sum += own[threadIdx.x][i];
  counts[threadIdx.x * gridDim.x + blockIdx.x] = sum;
}
__global__ void unfold_patches(const float* image, float* columns, int side, int patch) {
  const int across = side - patch + 1;
  if (x_id() >= across * across) return;
  for (int y = 0; y < patch; ++y)
    for (int x = 0; x < patch; ++x)
      columns[(y * patch + x) * across * across + x_id()] = image[(x_id() / across + y) * side + x_id() % across + x];
}
__global__ void neighbour_forces(const float4* bodies, const int* counts, const int* lists, float* out, int n) {
  const float4 self = bodies[x_id()];
  float energy = 0;
  for (int k = 0; k < counts[x_id()] % 24; ++k) {
    const float4 other = bodies[lists[k * n + x_id()]];
    const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z, r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < 30) energy += 1 / (r2 + 1);
  }
  out[x_id()] = energy;
}
__global__ void edit_distance(const unsigned char* a, const unsigned char* b, int* out, int length) {
  int row[33];
  for (int j = 0; j <= length; ++j) row[j] = j;
  for (int i = 1; i <= length; ++i) {
    int corner = row[0]++;
    for (int j = 1; j <= length; ++j) {
      const int best = min(min(row[j], row[j - 1]) + 1, corner + (a[x_id() * 32 + i - 1] != b[j - 1]));
      corner = row[j], row[j] = best;
    }
  }
  out[x_id()] = row[length];
}
__global__ void find_roots(const int* parents, int* roots) {
  int at = x_id();
  while (parents[at] < at) at = parents[at];
  roots[x_id()] = at;
}

int main() {
  constexpr int rows = 512, size = 32768;
  std::vector<int> host(rows + 1);
  for (int row = 0; row < rows; ++row) host[row + 1] = host[row] + (row * 2654435761u >> 27) * (row % 7 == 0 ? 3 : 1);
  int* starts = random_array<int>(rows + 1, 1);
  check(cudaMemcpy(starts, host.data(), host.size() * sizeof(int), cudaMemcpyHostToDevice));
  int* keys = random_array<int>(size, 4096);
  int* more = random_array<int>(size, 1024);
  int* found = random_array<int>(size, 1);
  float* a = random_array<float>(size, 10);
  float* b = random_array<float>(size, 10);
  float* out = random_array<float>(size, 1);
  unsigned char* bytes = random_array<unsigned char>(size, 256);
  const dim3 grid(4, 4), block(16, 16);
  page_rank<<<4, 128>>>(starts, keys, a, more, out, 501);
  segment_max<<<4, 128>>>(starts, keys, found);
  expand_runs<<<4, 128>>>(starts, keys, found);
  lower_triangle<<<2, 64>>>(a, b, out, 123);
  string_lengths<<<4, 128>>>(bytes, found);
  coordinate_product<<<4, 128>>>(more, keys, a, b, out, 9001);
  column_means<<<4, dim3(32, 8)>>>(a, out, 203, 117);
  filter_line<<<8, 128, 1024>>>(a, b, out, 1001, 19);
  heat<<<grid, block>>>(a, out, 64);
  gram<<<grid, block>>>(random_array<double>(4096, 10), (double*)out, 64);
  odd_even_sort<<<2, 64>>>(random_array<float>(256, 1000));
  stage_points<<<8, 128>>>(a, out);
  median_of_nine<<<grid, block>>>(bytes, (unsigned char*)found, 61);
  walk_tree<<<4, 128>>>(keys, a, b, found);
  block_sums<<<4, 256>>>(keys, found, found + 1024);
  count_digits<<<4, 64>>>((unsigned*)keys, (unsigned*)found, 7001);
  unfold_patches<<<7, 128>>>(a, out, 33, 5);
  neighbour_forces<<<4, 128>>>((float4*)a, more, keys, out, 512);
  edit_distance<<<1, 128>>>(bytes, bytes + 9000, found, 21);
  find_roots<<<8, 128>>>(more, found);
  check(cudaDeviceSynchronize());
}
