// Permutes each run of 4,096 values.
__device__ unsigned place(unsigned i) { return i * (146 * i + 1237) % 4096; }

// Before: each lane writes to a sector of its own.
__global__ void permute(const int* in, int* out) {
  const size_t first = size_t{blockIdx.x} * 4096;
  for (unsigned i = threadIdx.x; i < 4096; i += 256) out[first + place(i)] = in[first + i];
}
cudaError_t before(const int* in, int* out, size_t n) {
  permute<<<n / 4096, 256>>>(in, out);
  return cudaGetLastError();
}

// After: the disorder stays in shared memory.
__global__ void permute_on_chip(const int* in, int* out) {
  __shared__ int run[4096];
  const size_t first = size_t{blockIdx.x} * 4096;
  for (unsigned i = threadIdx.x; i < 4096; i += 256) run[place(i)] = in[first + i];
  __syncthreads();
  for (unsigned i = threadIdx.x; i < 4096; i += 256) out[first + i] = run[i];
}
cudaError_t after(const int* in, int* out, size_t n) {
  permute_on_chip<<<n / 4096, 256>>>(in, out);
  return cudaGetLastError();
}
