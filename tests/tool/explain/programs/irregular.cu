// Sparse rows, searches and divergent control flow.
#include "harness.cuh"

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void sparse_by_thread(const int* starts, const int* columns, const float* values, const float* v,
                                 float* out) {
  float sum = 0;
  for (int i = starts[thread_id()]; i < starts[thread_id() + 1]; ++i) sum += values[i] * v[columns[i]];
  out[thread_id()] = sum;
}
__global__ void sparse_by_warp(const int* starts, const int* columns, const float* values, const float* v, float* out) {
  const int row = thread_id() / 32;
  float sum = 0;
  for (int i = starts[row] + threadIdx.x % 32; i < starts[row + 1]; i += 32) sum += values[i] * v[columns[i]];
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}
__global__ void sparse_padded(const int* columns, const float* values, const float* v, float* out, int rows,
                              int width) {
  float sum = 0;
  for (int k = 0; k < width; ++k) {
    const int column = columns[k * rows + thread_id()];
    if (column % 4 != 0) sum += values[k * rows + thread_id()] * v[column];
  }
  out[thread_id()] = sum;
}
__global__ void lower_bound(const int* sorted, const int* keys, int* out, int n) {
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < keys[thread_id()])
      low = middle + 1;
    else
      high = middle;
  }
  out[thread_id()] = low;
}
__global__ void find_first(const int* values, int* out, int length) {
  for (int i = 0; i < length; ++i)
    if (values[thread_id() * length + i] % 7 == 0) {
      out[thread_id()] = i;
      return;
    }
  out[thread_id()] = -1;
}
__global__ void find_and_break(const int* values, int* out, int length) {
  int i = 0;
  for (; i < length; ++i)
    if (values[i * gridDim.x * blockDim.x + thread_id()] % 5 == 0) break;
  out[thread_id()] = i;
}
__global__ void two_ways(const int* keys, const float* a, const float* b, float* out) {
  const int i = thread_id();
  if (keys[i] % 2)
    out[i] = a[i] * a[i + 1];
  else
    out[i] = sqrtf(b[i]);
}
__global__ void four_ways(const int* keys, const float* a, float* out) {
  const int i = thread_id();
  float value = 0;
  switch (keys[i] % 5) {
    case 0:
      value = a[i];
      break;
    case 1:
      value = a[2 * i] + 1;
      break;
    case 2:
      out[i + 1024] = a[i / 2];
      break;
    case 3:
      value = a[i + 7] * a[i + 9];
      break;
    default:
      break;
  }
  out[i] = value;
}
__global__ void chase(const int* next, int* out) {
  int at = thread_id(), steps = 0;
  while (at % 8 != 0 && steps < 40) at = next[at], ++steps;
  out[thread_id()] = steps;
}
__global__ void visit_neighbours(const int* starts, const int* columns, const int* level, int* reached) {
  if (level[thread_id()] % 3 != 0) return;
  for (int i = starts[thread_id()]; i < starts[thread_id() + 1]; ++i)
    if (level[columns[i]] % 2) reached[columns[i]] = 1;
}
__global__ void compact(const int* in, int* out) {
  const int value = in[thread_id()];
  const unsigned kept = __ballot_sync(~0u, value % 3 == 0);
  if (value % 3 == 0) out[thread_id() / 32 * 32 + __popc(kept & ((1u << threadIdx.x % 32) - 1))] = value;
}
__global__ void insertion_sort(const int* in, int* out) {
  int items[24];
  for (int i = 0; i < 24; ++i) items[i] = in[i * 256 + thread_id()];
  for (int i = 1; i < 24; ++i) {
    const int item = items[i];
    int j = i;
    for (; j > 0 && items[j - 1] > item; --j) items[j] = items[j - 1];
    items[j] = item;
  }
  out[thread_id()] = items[12];
}
__global__ void escape_time(int* out, int side) {
  const float x0 = thread_id() % side * 3.0f / side - 2,
              y0 = thread_id() / side * 2.0f / side - 1;  // NOLINT(*-division)
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < 50 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + x0;
    y = 2 * x * y + y0, x = next;
  }
  out[thread_id()] = steps;
}

int main() {
  constexpr int rows = 512, size = 16384;
  std::vector<int> host(rows + 1);
  for (int row = 0; row < rows; ++row) host[row + 1] = host[row] + row * row % 41;
  int* starts = random_array<int>(rows + 1, 1);
  check(cudaMemcpy(starts, host.data(), host.size() * sizeof(int), cudaMemcpyHostToDevice));
  int* columns = random_array<int>(size, 4096);
  int* keys = random_array<int>(size, 9000);
  float* values = random_array<float>(size, 10);
  float* v = random_array<float>(size, 10);
  float* out = random_array<float>(size, 1);
  int* found = random_array<int>(size, 1);
  sparse_by_thread<<<4, 128>>>(starts, columns, values, v, out);
  sparse_by_warp<<<128, 128>>>(starts, columns, values, v, out);
  sparse_padded<<<4, 128>>>(columns, values, v, out, rows, 11);
  lower_bound<<<8, 128>>>(starts, keys, found, rows);
  find_first<<<4, 128>>>(keys, found, 19);
  find_and_break<<<4, 128>>>(keys, found, 19);
  two_ways<<<8, 128>>>(keys, values, v, out);
  four_ways<<<8, 128>>>(keys, values, out);
  chase<<<8, 128>>>(columns, found);
  visit_neighbours<<<4, 128>>>(starts, columns, keys, found);
  compact<<<8, 128>>>(keys, found);
  insertion_sort<<<2, 128>>>(keys, found);
  escape_time<<<8, 128>>>(found, 32);
  check(cudaDeviceSynchronize());
}
