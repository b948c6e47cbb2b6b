// Before: `out` might overlap `in`, so each step stores the value and loads the input again.
__global__ void power_in_memory(const unsigned* in, unsigned* out, int steps) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  out[i] = 1;
  for (int step = 0; step < steps; ++step) out[i] *= in[i];
}
cudaError_t before(const unsigned* in, unsigned* out, size_t n) {
  power_in_memory<<<n / 256, 256>>>(in, out, 16);
  return cudaGetLastError();
}

// After: both stay in registers.
__global__ void power(const unsigned* in, unsigned* out, int steps) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  unsigned product = 1;
  for (int step = 0; step < steps; ++step) product *= in[i];
  out[i] = product;
}
cudaError_t after(const unsigned* in, unsigned* out, size_t n) {
  power<<<n / 256, 256>>>(in, out, 16);
  return cudaGetLastError();
}
