// Before: one thread reverses the block's row.
__global__ void reverse_alone(const int* in, int* out, int length) {
  const size_t first = size_t{blockIdx.x} * length;
  for (int i = 0; threadIdx.x == 0 && i < length; ++i) out[first + i] = in[first + length - 1 - i];
}
cudaError_t before(const int* in, int* out, size_t n) {
  reverse_alone<<<n / 1024, 256>>>(in, out, 1024);
  return cudaGetLastError();
}

// After: all its threads share the loop.
__global__ void reverse_together(const int* in, int* out, int length) {
  const size_t first = size_t{blockIdx.x} * length;
  for (int i = threadIdx.x; i < length; i += 256) out[first + i] = in[first + length - 1 - i];
}
cudaError_t after(const int* in, int* out, size_t n) {
  reverse_together<<<n / 1024, 256>>>(in, out, 1024);
  return cudaGetLastError();
}
