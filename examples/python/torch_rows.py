"""A PyTorch extension that gathers rows of an [N, 3] tensor and hashes ragged rows, on PyTorch's current stream."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

HERE = Path(__file__).resolve().parent

BINDING = r"""
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

cudaError_t gather_points(const float*, size_t, const int64_t*, size_t, float*, cudaStream_t);
cudaError_t hash_rows(const uint8_t*, size_t, const int64_t*, size_t, int64_t*, cudaStream_t);

void require_dense(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.is_cuda() && a.device() == b.device(), "both tensors must be on one GPU");
  TORCH_CHECK(a.is_contiguous() && b.is_contiguous() && b.dim() == 1, "tensors must be contiguous, and the second 1-D");
}

at::Tensor gather_rows(at::Tensor points, at::Tensor indices) {
  require_dense(points, indices);
  TORCH_CHECK(points.dim() == 2 && points.size(1) == 3, "points must be [N, 3]");
  const c10::cuda::CUDAGuard guard(points.device());
  at::Tensor out = at::empty({indices.numel(), 3}, points.options());
  C10_CUDA_CHECK(gather_points(points.data_ptr<float>(), points.size(0), indices.data_ptr<int64_t>(), indices.numel(),
                               out.data_ptr<float>(), c10::cuda::getCurrentCUDAStream()));
  return out;
}

at::Tensor hash_ragged(at::Tensor values, at::Tensor offsets) {
  require_dense(values, offsets);
  TORCH_CHECK(offsets.numel() > 0, "offsets must hold one more than the rows");
  const c10::cuda::CUDAGuard guard(values.device());
  at::Tensor out = at::empty({offsets.numel() - 1}, offsets.options());
  C10_CUDA_CHECK(hash_rows(values.data_ptr<uint8_t>(), values.numel(), offsets.data_ptr<int64_t>(), out.numel(),
                           out.data_ptr<int64_t>(), c10::cuda::getCurrentCUDAStream()));
  return out;
}
"""


def milliseconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    for _ in range(9):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return sorted(times)[4]


def main() -> None:
    rows = load_inline(
        "warpmem_rows",
        cpp_sources=BINDING,
        cuda_sources=(HERE / "torch_rows.cu").read_text(),
        functions=["gather_rows", "hash_ragged"],
        extra_include_paths=[str(HERE.parents[1] / "include")],
        extra_cuda_cflags=["--extended-lambda"],
    )
    torch.manual_seed(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        for count in (2**12, 2**20, 2**26):
            points = torch.rand(count, 3, device="cuda")
            indices = torch.randperm(count, device="cuda")
            assert torch.equal(rows.gather_rows(points, indices), torch.index_select(points, 0, indices))
            ours = milliseconds(partial(rows.gather_rows, points, indices))
            theirs = milliseconds(partial(torch.index_select, points, 0, indices))
            print(f"gather of [{count}, 3]: correct; warpmem {ours:.4f} ms, index_select {theirs:.4f} ms")

        ends = [0, *torch.randint(0, 100, (5001,)).cumsum(0).tolist()]
        values = torch.randint(0, 256, (ends[-1],), dtype=torch.uint8)
        hashes = rows.hash_ragged(values.cuda(), torch.tensor(ends, device="cuda")).tolist()
        for row, found in enumerate(hashes):
            text = values[ends[row] : ends[row + 1]].tolist()
            assert found == reduce(lambda state, byte: (state ^ byte) * 16777619 % 2**32, text, 2166136261)
        print(f"FNV-1a of {len(hashes)} ragged rows: correct")


if __name__ == "__main__":
    main()
