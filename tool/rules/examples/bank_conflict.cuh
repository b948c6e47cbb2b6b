template <int Pitch>
__global__ void transpose_tiles(const int* in, int* out) {
  __shared__ int tile[32][Pitch];
  const size_t first = size_t{blockIdx.x} * 1024;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[first + y * 32 + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[first + y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

// Before: with rows of 32 words, a whole column lies in one bank.
cudaError_t before(const int* in, int* out, size_t n) {
  transpose_tiles<32><<<n / 1024, dim3(32, 8)>>>(in, out);
  return cudaGetLastError();
}

// After: one word of padding moves each row on by one bank.
cudaError_t after(const int* in, int* out, size_t n) {
  transpose_tiles<33><<<n / 1024, dim3(32, 8)>>>(in, out);
  return cudaGetLastError();
}
