// Before: element 0 is skipped by shifting every thread, so each warp touches five sectors.
__global__ void negate_shifted(const int* in, int* out, size_t n) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x + 1;
  if (i < n) out[i] = -in[i];
}
cudaError_t before(const int* in, int* out, size_t n) {
  negate_shifted<<<n / 256, 256>>>(in, out, n);
  return cudaGetLastError();
}

// After: one thread sits out, and each warp touches four.
__global__ void negate_aligned(const int* in, int* out) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  if (i > 0) out[i] = -in[i];
}
cudaError_t after(const int* in, int* out, size_t n) {
  negate_aligned<<<n / 256, 256>>>(in, out);
  return cudaGetLastError();
}
