struct particle {
  int position[8], velocity[8];
};
struct advance {
  __device__ particle operator()(particle p) const {
    for (int i = 0; i < 8; ++i) p.position[i] += p.velocity[i];
    return p;
  }
};

// Before: sixteen loads and stores, each with its lanes 64 bytes apart.
__global__ void advance_all(const particle* in, particle* out) {
  const size_t i = size_t{blockIdx.x} * 256 + threadIdx.x;
  out[i] = advance{}(in[i]);
}
cudaError_t before(const particle* in, particle* out, size_t n) {
  advance_all<<<n / 256, 256>>>(in, out);
  return cudaGetLastError();
}

// After: whole tiles move, and each thread takes its particle from the chip.
cudaError_t after(const particle* in, particle* out, size_t n) {
  return warpmem::transform(cuda::std::span(in, n), cuda::std::span(out, n), advance{});
}
