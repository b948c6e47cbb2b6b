// Before: a transpose of `rows` rows of 256, whose lanes write down a column.
__global__ void transpose(const int* in, int* out, size_t rows) {
  const size_t row = blockIdx.x * 32, column = blockIdx.y * 32 + threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) out[column * rows + row + y] = in[(row + y) * 256 + column];
}
cudaError_t before(const int* in, int* out, size_t n) {
  transpose<<<dim3(n / 256 / 32, 8), dim3(32, 8)>>>(in, out, n / 256);
  return cudaGetLastError();
}

// After: a tile turns in shared memory, so the lanes both read and write along a row.
__global__ void transpose_tiled(const int* in, int* out, size_t rows) {
  __shared__ int tile[32][33];
  const size_t row = blockIdx.x * 32, column = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[(row + y) * 256 + column + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(column + y) * rows + row + threadIdx.x] = tile[threadIdx.x][y];
}
cudaError_t after(const int* in, int* out, size_t n) {
  transpose_tiled<<<dim3(n / 256 / 32, 8), dim3(32, 8)>>>(in, out, n / 256);
  return cudaGetLastError();
}
