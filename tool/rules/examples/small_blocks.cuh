__global__ void negate(const int* in, int* out) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  out[i] = ~in[i];
}

// Before: a block for each warp.
cudaError_t before(const int* in, int* out, size_t n) {
  negate<<<n / 32, 32>>>(in, out);
  return cudaGetLastError();
}

// After: eight warps a block.
cudaError_t after(const int* in, int* out, size_t n) {
  negate<<<n / 256, 256>>>(in, out);
  return cudaGetLastError();
}
