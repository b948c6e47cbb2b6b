// The in-kernel primitives in a kernel of your own: one time step over 64-byte particles.
#include <cmath>

#include <warpmem/device/transform.cuh>
#include <warpmem/warp/records.cuh>

#include "support/example.cuh"

namespace cg = cooperative_groups;

struct particle {
  float position[3], velocity[3], other[10];
};

struct advance {
  __host__ __device__ particle operator()(particle p) const {
    for (int i = 0; i < 3; ++i) p.position[i] = fmaf(0.01f, p.velocity[i], p.position[i]);
    return p;
  }
};

// [before]
__global__ void plain_step(const particle* in, particle* out, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = advance{}(in[i]);
}
// [before]

// [warp]
__global__ void warp_step(warpmem::span<const particle> in, warpmem::span<particle> out) {
  using records = warpmem::warp_records<particle>;
  __shared__ records::storage storage[8];  // one for each warp of 256 threads
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const size_t first = size_t{blockIdx.x} * blockDim.x + warp.meta_group_rank() * 32;
  if (first >= in.size()) return;  // the whole warp leaves together

  const particle p = records::load(warp, storage[warp.meta_group_rank()], in.subspan(first));
  records::store(warp, storage[warp.meta_group_rank()], out.subspan(first), advance{}(p));
}
// [warp]

void own_kernel(const support::arguments&) {
  std::vector<particle> particles(10001), expected;
  for (size_t i = 0; i < particles.size(); ++i) {
    const auto x = static_cast<float>(i);
    particles[i] = {{x, -x, x / 3}, {std::sin(x), std::cos(x), 1}, {x + 1, x + 2}};
    expected.push_back(advance{}(particles[i]));
  }
  const size_t times = support::repeats_for(particles.size() * sizeof(particle));
  expected = support::repeated(expected, times);
  const support::device_array<particle> before(support::repeated(particles, times)), after(before.size());
  const warpmem::span<const particle> in = before.span();
  const warpmem::span<particle> out = after.span();
  const unsigned blocks = support::blocks_for(in.size());
  const auto plain = [&] { plain_step<<<blocks, 256>>>(in.data(), out.data(), in.size()); };
  support::compare("64-byte particles, warp primitives", 2 * in.size_bytes(), after, expected, plain,
                   [&] { warp_step<<<blocks, 256>>>(in, out); });
  support::compare("64-byte particles, transform", 2 * in.size_bytes(), after, expected, plain, [&] {
    // [after]
    const cudaError_t status = warpmem::transform(in, out, advance{});
    // [after]
    support::check(status);
  });
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 0, "", own_kernel); }
