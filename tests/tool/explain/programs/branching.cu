// Kernels in which it matters where lanes part and meet again.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "harness.cuh"

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void nested_rows(const int* starts, const int* columns, const float* dense, float* out, int width) {
  for (int i = starts[id()]; i < starts[id() + 1]; ++i)
    for (int k = 0; k < width; ++k) out[id() * width + k] += dense[columns[i] * width + k];
}
__global__ void intersect(const int* starts, const int* columns, int* out) {
  int i = starts[id()], j = starts[id() + 1], common = 0;
  const int i_end = j, j_end = starts[id() + 2];
  while (i < i_end && j < j_end) {
    if (columns[i] % 8 == columns[j] % 8) {
      ++common, ++i, ++j;
    } else if (columns[i] < columns[j]) {
      ++i;
    } else {
      ++j;
    }
  }
  out[id()] = common;
}
__global__ void skip_some(const int* keys, const float* values, float* out, int n) {
  float sum = 0;
  for (int i = id(); i < n; i += gridDim.x * blockDim.x) {
    if (keys[i] % 3 == 0) continue;
    if (keys[i] % 31 == 1) break;
    sum += values[i];
  }
  out[id()] = sum;
}
__global__ void search_with_return(const int* sorted, const int* keys, int* out, int n) {
  const int key = keys[id()];
  for (int low = 0, high = n - 1; low <= high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] / 8 == key / 8) {
      out[id()] = middle;
      return;
    }
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle - 1;
  }
  out[id()] = -1;
}
__global__ void collatz(const int* in, int* trace, int* out) {
  int steps = 0;
  for (unsigned value = in [id()] + 1; value != 1 && steps < 30; ++steps) {
    if (value % 2) {
      value = 3 * value + 1;
      trace[steps * 512 + id()] = value;
    } else {
      value /= 2;
    }
  }
  out[id()] = steps;
}
__global__ void loops_in_branches(const int* keys, const float* a, const float* b, float* out) {
  float sum = 0;
  const int count = keys[id()] % 13;
  if (keys[id()] & 16) {
    for (int i = 0; i < count; ++i) sum += a[i * 512 + id()];
  } else {
    for (int i = count; i > 0; --i) sum *= b[i * 512 + id()] + 1;
  }
  out[id()] = sum;
}
__global__ void unrolled_by_hand(const int* counts, const float* in, float* out) {
  float sum = 0;
  const int count = counts[id()] % 50;
#pragma unroll 2
  for (int i = 0; i < count; ++i) sum += in[i * 512 + id()];
#pragma unroll 8
  for (int i = 0; i < count; ++i) out[i * 512 + id()] = sum + i;
}
__global__ void long_indices(const int* counts, const double* in, double* out) {
  double sum = 0;
  for (size_t i = 0, count = counts[id()] % 30; i < count; ++i) sum += sqrt(in[i * 512 + id()]) / (i + 1);
  out[id()] = sum;
}
__global__ void unsigned_rows(const unsigned* starts, const float* values, float* out) {
  float sum = 0;
  for (unsigned i = starts[id()], end = starts[id() + 1]; i < end; ++i) sum += values[i];
  out[id()] = sum;
}
__global__ void pointer_rows(const int* starts, const short* values, int* out) {
  int sum = 0;
  for (const short *at = values + starts[id()], *end = values + starts[id() + 1]; at != end; ++at) sum = sum * 3 + *at;
  out[id()] = sum;
}
__global__ void shared_rows(const int* counts, const float* in, float* out) {
  __shared__ float tile[2048];
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) tile[i] = in[i];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < counts[id()] % 64; ++i) sum += tile[threadIdx.x * 8 + i];
  for (int i = 0; i <= threadIdx.x; ++i) sum += tile[i];
  out[id()] = sum;
}
__global__ void small_stack(const int* children, int* out) {
  int stack[32], top = 0, visited = 0;
  stack[top++] = id();
  while (top > 0 && visited < 25) {
    const int node = stack[--top];
    ++visited;
    if (children[2 * node] % 2) stack[top++] = children[2 * node];
    if (children[2 * node + 1] % 3 == 0) stack[top++] = children[2 * node + 1];
  }
  out[id()] = visited;
}
__global__ void nearest_eight(const float* points, float* out, int n) {
  float best[8];
  for (float& each : best) each = 1e30f;
  for (int i = 0; i < n; ++i) {
    const float distance = fabsf(points[i] * points[i + 1] - points[id()] * threadIdx.x);
    int at = 7;
    if (distance >= best[7]) continue;
    for (; at > 0 && best[at - 1] > distance; --at) best[at] = best[at - 1];
    best[at] = distance;
  }
  for (int i = 0; i < 8; ++i) out[id() * 8 + i] = best[i];
}
__global__ void group_reduce(const int* in, int* out) {
  namespace cg = cooperative_groups;
  __shared__ int largest;
  if (threadIdx.x == 0) largest = 0;
  __syncthreads();
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int sum = cg::reduce(warp, in[id()], cg::plus<int>());
  if (warp.thread_rank() == 0) atomicMax(&largest, sum);
  __syncthreads();
  out[id()] = largest - in[id()];
}
__global__ void last_warp_by_hand(const double* in, double* out) {
  __shared__ double partial[128];
  const int t = threadIdx.x;
  partial[t] = in[id()];
  __syncthreads();
  if (t == 0) {
    double sum = 0;
    for (int i = 0; i < 128; ++i) sum += partial[i];
    out[blockIdx.x] = sum;
  }
}
__global__ void clamped_stencil(const float* in, float* out, int n) {
  __shared__ float line[128];
  const int t = threadIdx.x;
  line[t] = in[id()];
  __syncthreads();
  const float left = t > 0 ? line[t - 1] : id() > 0 ? in[id() - 1] : 0;
  const float right = t < 127 ? line[t + 1] : id() < n - 1 ? in[id() + 1] : 0;
  out[id()] = left + right - 2 * line[t];
}
__global__ void eliminate(float* matrices) {
  __shared__ float a[16][17];
  const int row = threadIdx.x;
  for (int k = 0; k < 16; ++k) a[row][k] = matrices[blockIdx.x * 256 + row * 16 + k] + (row == k) * 100;
  for (int pivot = 0; pivot < 15; ++pivot) {
    __syncthreads();
    if (row <= pivot) continue;
    const float factor = a[row][pivot] / a[pivot][pivot];
    for (int k = pivot; k < 16; ++k) a[row][k] -= factor * a[pivot][k];
  }
  for (int k = row; k < 16; ++k) matrices[blockIdx.x * 256 + row * 16 + k] = a[row][k];
}
__global__ void decode_varints(const unsigned char* in, unsigned* out) {
  const unsigned char* at = in + id() * 48;
  for (int i = 0; i < 8; ++i) {
    unsigned value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const unsigned char byte = *at++;
      value |= (byte & 127) << shift;
      if (byte < 128) break;
    }
    out[i * 512 + id()] = value;
  }
}
__global__ void either_array(const int* keys, const float* in, float* evens, float* odds) {
  if (keys[id()] % 2) {
    odds[id()] = in[id()];
  } else {
    evens[id()] = in[id()];
  }
  if (threadIdx.x % 2) {
    odds[id() + 512] = in[id() + 512] * in[id() + 1024];
  } else {
    odds[id() + 512] = in[id() + 512] + keys[id() + 512];
  }
}
__global__ void march(const float* volume, float* out) {
  float light = 0, t = 0;
  const float dx = threadIdx.x % 16 * 0.05f, dy = threadIdx.x / 16 * 0.1f;  // NOLINT(*-division)
  do {
    light += volume[(int(t) * 32 + int(t * dy)) * 32 + int(t * dx)];
    t += 1;
  } while (t < 31 && light < 60);
  out[id()] = light;
}

int main() {
  constexpr int rows = 513, size = 32768;
  std::vector<int> host(rows + 1);
  for (int row = 0; row < rows; ++row) host[row + 1] = host[row] + (row * 2654435761u >> 20) % 37;
  int* starts = random_array<int>(rows + 1, 1);
  check(cudaMemcpy(starts, host.data(), host.size() * sizeof(int), cudaMemcpyHostToDevice));
  int* keys = random_array<int>(size, 4096);
  int* found = random_array<int>(size, 1);
  float* a = random_array<float>(size, 10);
  float* b = random_array<float>(size, 10);
  float* out = random_array<float>(size, 1);
  double* wide = random_array<double>(size, 10);
  nested_rows<<<2, 128>>>(starts, keys, a, out, 6);
  intersect<<<4, 128>>>(starts, keys, found);
  skip_some<<<4, 128>>>(keys, a, out, 20001);
  search_with_return<<<4, 128>>>(starts, keys, found, rows);
  collatz<<<4, 128>>>(keys, found + 512, found);
  loops_in_branches<<<4, 128>>>(keys, a, b, out);
  unrolled_by_hand<<<4, 128>>>(keys, a, out);
  long_indices<<<4, 128>>>(keys, wide, (double*)out);
  unsigned_rows<<<4, 128>>>((unsigned*)starts, a, out);
  pointer_rows<<<4, 128>>>(starts, (short*)keys, found);
  shared_rows<<<4, 128>>>(keys, a, out);
  small_stack<<<4, 128>>>(keys, found);
  nearest_eight<<<2, 128>>>(a, out, 99);
  group_reduce<<<4, 128>>>(keys, found);
  last_warp_by_hand<<<4, 128>>>(wide, (double*)out);
  clamped_stencil<<<4, 128>>>(a, out, 512);
  eliminate<<<4, 16>>>(b);
  decode_varints<<<4, 128>>>(random_array<unsigned char>(size, 256), (unsigned*)found);
  either_array<<<4, 128>>>(keys, a, out, out + 4096);
  march<<<4, 128>>>(a, out);
  check(cudaDeviceSynchronize());
}
