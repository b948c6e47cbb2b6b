// Each thread counts 64 values in 32 bins, and reports the fullest.

// Before: an index that is known only at run time puts `bins` in local memory.
__global__ void fullest(const unsigned* in, unsigned* out) {
  const unsigned* values = in + size_t{blockIdx.x} * 64 * 128 + threadIdx.x;
  unsigned bins[32] = {}, most = 0;
  for (int i = 0; i < 64; ++i) most = max(most, ++bins[values[i * 128] % 32]);
  out[blockIdx.x * 128 + threadIdx.x] = most;
}
cudaError_t before(const unsigned* in, unsigned* out, size_t n) {
  fullest<<<n / 64 / 128, 128>>>(in, out);
  return cudaGetLastError();
}

// After: the bins are a column of shared memory, which keeps each thread in a bank of its own.
__global__ void fullest_on_chip(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[32][128];
  const unsigned* values = in + size_t{blockIdx.x} * 64 * 128 + threadIdx.x;
  unsigned most = 0;
  for (auto& bin : bins) bin[threadIdx.x] = 0;
  for (int i = 0; i < 64; ++i) most = max(most, ++bins[values[i * 128] % 32][threadIdx.x]);
  out[blockIdx.x * 128 + threadIdx.x] = most;
}
cudaError_t after(const unsigned* in, unsigned* out, size_t n) {
  fullest_on_chip<<<n / 64 / 128, 128>>>(in, out);
  return cudaGetLastError();
}
