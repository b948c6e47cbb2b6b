"""CuPy calls warpmem's in-kernel primitives through NVRTC: reverse the fields of 64-byte records."""

from pathlib import Path

import cupy as cp
from cupyx.profiler import benchmark

INCLUDE = Path(__file__).resolve().parents[2] / "include"

SOURCE = r"""
#include <warpmem/kernel.cuh>

struct record { float at[16]; };

__device__ record reversed(record in) {
  record out;
  for (int i = 0; i < 16; ++i) out.at[i] = in.at[15 - i];
  return out;
}

extern "C" __global__ void plain(const record* in, record* out, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = reversed(in[i]);
}

extern "C" __global__ void with_warpmem(const record* in, record* out, size_t count) {
  using records = warpmem::warp_records<record>;
  __shared__ records::storage storage[8];
  const auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  const size_t first = size_t{blockIdx.x} * blockDim.x + warp.meta_group_rank() * 32;
  if (first >= count) return;
  auto& own = storage[warp.meta_group_rank()];
  const record value = records::load(warp, own, warpmem::span(in + first, count - first));
  records::store(warp, own, warpmem::span(out + first, count - first), reversed(value));
}
"""


def main() -> None:
    module = cp.RawModule(code=SOURCE, options=("-std=c++17", f"-I{INCLUDE}"))
    count = 2**24 + 7
    values = cp.random.default_rng(1).random((count, 16), dtype=cp.float32)
    for name in ("plain", "with_warpmem"):
        out = cp.zeros_like(values)
        launch = ((count // 256 + 1,), (256,), (values, out, cp.uint64(count)))
        seconds = benchmark(module.get_function(name), launch, n_repeat=9).gpu_times.mean()
        cp.testing.assert_array_equal(out, values[:, ::-1])
        print(f"{name}: correct, {2 * values.nbytes / seconds / 1e9:.0f} GB/s")


if __name__ == "__main__":
    main()
