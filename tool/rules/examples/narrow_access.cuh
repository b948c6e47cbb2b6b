struct flip_case {
  __device__ char operator()(char letter) const { return letter ^ 0x20; }
};

// Before: a warp moves 32 bytes with each request.
__global__ void flip_all(const char* in, char* out) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  out[i] = flip_case{}(in[i]);
}
cudaError_t before(const char* in, char* out, size_t n) {
  flip_all<<<n / 256, 256>>>(in, out);
  return cudaGetLastError();
}

// After: the same function, with the bytes moved sixteen or more at a time.
cudaError_t after(const char* in, char* out, size_t n) {
  return warpmem::transform(cuda::std::span(in, n), cuda::std::span(out, n), flip_case{});
}
