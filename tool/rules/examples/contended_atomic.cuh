// Before: 16,384 threads add to each sum. The values are small whole numbers, so their order does not matter.
__global__ void add_each(const int* in, float* sum) {
  atomicAdd(sum + blockIdx.x / 64, static_cast<float>(in[size_t{blockIdx.x} * 256 + threadIdx.x] & 7));
}
cudaError_t before(const int* in, int* out, size_t n) {
  cudaMemsetAsync(out, 0, n / 16384 * sizeof(float));
  add_each<<<n / 256, 256>>>(in, reinterpret_cast<float*>(out));
  return cudaGetLastError();
}

// After: the warp adds its values up first, and one lane makes the atomic.
__global__ void add_by_warps(const int* in, float* sum) {
  auto value = static_cast<float>(in[size_t{blockIdx.x} * 256 + threadIdx.x] & 7);
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_down_sync(~0U, value, gap);
  if (threadIdx.x % 32 == 0) atomicAdd(sum + blockIdx.x / 64, value);
}
cudaError_t after(const int* in, int* out, size_t n) {
  cudaMemsetAsync(out, 0, n / 16384 * sizeof(float));
  add_by_warps<<<n / 256, 256>>>(in, reinterpret_cast<float*>(out));
  return cudaGetLastError();
}
