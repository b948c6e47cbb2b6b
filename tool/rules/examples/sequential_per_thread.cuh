constexpr size_t length = 1024;
struct mix {
  __device__ unsigned operator()(unsigned state, unsigned value) const { return (state ^ value) * 16777619; }
};

// Before: at each step, the lanes are a row apart.
__global__ void hash_rows(const unsigned* in, unsigned* out, size_t steps) {
  const size_t row = size_t{blockIdx.x} * 64 + threadIdx.x;
  unsigned state = 0;
  for (size_t i = 0; i < steps; ++i) state = mix{}(state, in[row * steps + i]);
  out[row] = state;
}
cudaError_t before(const unsigned* in, unsigned* out, size_t n) {
  hash_rows<<<n / length / 64, 64>>>(in, out, length);
  return cudaGetLastError();
}

// After: the warp fetches the rows together, and each thread still steps through its own in order.
cudaError_t after(const unsigned* in, unsigned* out, size_t n) {
  return warpmem::fold(warpmem::uniform(cuda::std::span(in, n), length), 0U, mix{}, cuda::std::span(out, n / length));
}
