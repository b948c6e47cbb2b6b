// Translates bytes through a table, which is the input's first 256.
using byte = unsigned char;

// Before: the lanes ask constant memory for different addresses, and take turns.
__constant__ byte table[256];
__global__ void translate(const byte* in, byte* out) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  out[i] = table[in[i]];
}
cudaError_t before(const byte* in, byte* out, size_t n) {
  cudaMemcpyToSymbolAsync(table, in, 256, 0, cudaMemcpyDeviceToDevice);
  translate<<<n / 256, 256>>>(in, out);
  return cudaGetLastError();
}

// After: gather keeps a small table on chip. Inside a kernel of your own, use warpmem::table.
cudaError_t after(const byte* in, byte* out, size_t n) {
  return warpmem::gather(cuda::std::span(in, 256), cuda::std::span(in, n), cuda::std::span(out, n));
}
