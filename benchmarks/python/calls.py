"""Times the package beside the C++ calls and its peers, on about 1 GiB. It fails if a target is missed.

It needs a GPU, nvcc, PyTorch, CuPy and pyarrow, and warpmem installed.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import pyarrow as pa
import pyarrow.compute
import torch
import warpmem as wm

MOST_LOSS, MOST_HOST_MICROSECONDS, MOST_FIRST_SECONDS, MOST_IMPORT_SECONDS = 0.03, 50, 5, 0.3
BYTES, ROUNDS, CALLS_A_ROUND, SMALL_CALLS = 1 << 30, 5, 4, 500
FNV_START, FNV = np.uint32(2166136261), "return (state ^ value) * 16777619u;"
RUNNING_SUM, ADVANCE = "return state += value;", "value.x += dt; return value;"
THREAD_A_ROW = """
extern "C" __global__ void hash(const unsigned char* text, const long long* offsets, unsigned* out, long long rows) {
  long long row = blockIdx.x * 256ll + threadIdx.x;
  if (row >= rows) return;
  unsigned state = 2166136261u;
  for (long long i = offsets[row], end = offsets[row + 1]; i < end; ++i) state = (state ^ text[i]) * 16777619u;
  out[row] = state;
}
extern "C" __global__ void running(const float* values, const long long* offsets, float* out, long long rows) {
  long long row = blockIdx.x * 256ll + threadIdx.x;
  if (row >= rows) return;
  float state = 0;
  for (long long i = offsets[row], end = offsets[row + 1]; i < end; ++i) out[i] = state += values[i];
}"""
Work = Callable[[], Any]


@dataclass
class Job:
    title: str
    python: Work
    native: str  # a function of calls.cu
    arrays: list[Any]  # its arguments
    result: Any  # the one among them that must equal the package's result
    peers: dict[str, Work] = field(default_factory=dict)
    on_cpu: Work | None = None  # pyarrow's


def milliseconds(works: list[Work]) -> list[float]:
    """The works take turns, so that each meets the same clocks."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, own in zip(works, times, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            work()
            start.record()
            for _ in range(CALLS_A_ROUND):
                work()
            end.record()
            end.synchronize()
            own.append(start.elapsed_time(end) / CALLS_A_ROUND)
    return [statistics.median(own) for own in times]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def random_offsets(total: int, longest: int) -> Any:
    ends = torch.randint(1, longest + 1, (3 * total // longest,), device="cuda").cumsum(0)
    return torch.cat([ends.new_zeros(1), ends[ends < total], ends.new_full((1,), total)])


def thread_a_row(name: str, values: Any, offsets: Any, out: Any) -> Work:
    kernel, count = cupy.RawKernel(THREAD_A_ROW, name), len(offsets) - 1
    arguments = (*(each.data_ptr() for each in (values, offsets, out)), count)
    return lambda: kernel((count // 256 + 1,), (256,), arguments)


def text_jobs() -> Iterator[Job]:
    text, offsets = torch.randint(32, 127, (BYTES,), dtype=torch.uint8, device="cuda"), random_offsets(BYTES, 160)
    text[offsets[1:] - 1] = ord("\n")
    rows, count = wm.ragged(text, offsets), offsets.new_empty(1)
    on_cpu, order = rows.to_arrow(), torch.randperm(len(rows), device="cuda")
    hashes, made = torch.empty(len(rows), dtype=torch.uint32, device="cuda"), torch.empty_like(offsets)
    peer = {"CuPy, a thread a row": thread_a_row("hash", text, offsets, torch.empty_like(hashes))}
    title = "`fold`: hash lines of 1 to 160 bytes"
    yield Job(title, lambda: wm.fold(rows, FNV_START, FNV), "fold", [text, offsets, hashes], hashes, peer)

    job = Job("`split` them", lambda: wm.split(text, b"\n").offsets, "split", [text, made, count], made)
    whole = wm.ragged(text, offsets[[0, -1]]).to_arrow()
    job.on_cpu = lambda: pyarrow.compute.split_pattern(whole, b"\n")
    yield job

    out, arrow_order = torch.empty_like(text), pa.array(order.cpu().numpy())
    job = Job("`take` them, shuffled", lambda: wm.take(rows, order, check=False).values, "take", [], out)
    job.arrays, job.on_cpu = [text, offsets, out, made, order], lambda: on_cpu.take(arrow_order)
    yield job

    out, step = text.new_empty(BYTES + int((text == ord('"')).sum())), "if (value == '\"') put('\\\\'); put(value);"
    job = Job("`expand`: escape their quotes", lambda: wm.expand(rows, np.uint8(0), step).values, "expand", [], out)
    job.arrays, job.on_cpu = [text, offsets, out, made], lambda: pyarrow.compute.replace_substring(on_cpu, b'"', b'\\"')
    yield job


def float_jobs() -> Iterator[Job]:
    values, zero = torch.randint(-9, 10, (BYTES // 4,), device="cuda").float(), np.float32(0)
    for longest in (40, 40_000):
        offsets = random_offsets(len(values), longest)
        rows, sums = wm.ragged(values, offsets), values.new_empty(len(offsets) - 1)
        yield Job(
            f"`fold` with `combine`: sums of 1 to {longest:,} floats",
            lambda rows=rows: wm.fold(rows, zero, "return state + value;", combine="return left + right;"),  # type: ignore[misc]
            "sums",
            [values, offsets, sums],
            sums,
            {"`torch.segment_reduce`": lambda at=offsets: torch.segment_reduce(values, "sum", offsets=at, unsafe=True)},  # type: ignore[misc]
        )
    offsets, out = random_offsets(len(values), 40), torch.empty_like(values)
    rows, peer = wm.ragged(values, offsets), {"CuPy, a thread a row": thread_a_row("running", values, offsets, out)}
    title = "`transduce`: running sums of 1 to 40 floats"
    yield Job(title, lambda: wm.transduce(rows, zero, RUNNING_SUM), "transduce", [values, offsets, out], out, peer)


def record_jobs() -> Iterator[Job]:
    points = torch.randn(BYTES // 12, 3, device="cuda")
    out, order, half = torch.empty_like(points), torch.randperm(len(points), device="cuda"), np.float32(0.5)
    step, count, target = points.new_tensor([half, 0, 0]), order.new_empty(1), torch.empty_like(points)
    job = Job(
        "`transform` [N, 3] floats", lambda: wm.transform(points, ADVANCE, dt=half), "transform", [points, out], out
    )
    job.peers = {"`torch.add`": lambda: points + step}
    yield job
    job = Job(
        "`filter` half of them", lambda: wm.filter(points, "return value.y > 0;"), "filter", [points, out, count], out
    )
    job.peers = {"a PyTorch mask": lambda: points[points[:, 1] > 0]}
    yield job
    for check, title in ((False, "`gather` them, shuffled"), (True, "The same, with its check of the indices")):
        job = Job(title, lambda check=check: wm.gather(points, order, check=check), "gather", [points, order, out], out)  # type: ignore[misc]
        job.peers = {"`torch.index_select`": lambda: torch.index_select(points, 0, order)}
        yield job
    job = Job(
        "`scatter` them", lambda: wm.scatter(points, order, target, check=False), "scatter", [points, order, out], out
    )
    job.peers = {"`Tensor.index_copy_`": lambda: target.index_copy_(0, order, points)}
    yield job

    wide, wide_order = torch.randn(BYTES // 256, 64, device="cuda"), torch.randperm(BYTES // 256, device="cuda")
    out = torch.empty_like(wide)
    job = Job("`gather` [N, 64] floats", lambda: wm.gather(wide, wide_order, check=False), "gather_rows", [], out)
    job.arrays = [wide.view(-1), wide_order, out.view(-1)]
    job.peers = {"`torch.index_select`": lambda: torch.index_select(wide, 0, wide_order)}
    yield job


def native_call(library: Any, job: Job, scratch: Any) -> Work:
    slots = [*job.arrays, *[scratch] * (6 - len(job.arrays))]
    words = (ctypes.c_uint64 * 12)(*(word for each in slots for word in (each.data_ptr(), len(each))))

    def work() -> None:
        if status := getattr(library, f"run_{job.native}")(words):
            sys.exit(f"{job.title}: the C++ call gave error {status}")

    return work


def compare_jobs(library: Any) -> list[str]:
    misses, scratch = [], torch.empty(4 * BYTES, dtype=torch.uint8, device="cuda")
    print(
        "| Job | First call, s | Python, ms | C++, ms | Difference | Peer, ms |\n| --- | --- | --- | --- | --- | --- |"
    )
    for job in (job for jobs in (text_jobs, float_jobs, record_jobs) for job in jobs()):
        native = native_call(library, job, scratch)
        first, result = seconds(job.python), job.python()
        native()
        if not torch.equal(result.view(torch.uint8), job.result[: len(result)].view(torch.uint8)):
            sys.exit(f"{job.title}: the results differ")
        ours, theirs, *others = milliseconds([job.python, native, *job.peers.values()])
        peers = [f"{name}: {each:.3f}" for name, each in zip(job.peers, others, strict=True)]
        peers += [f"pyarrow, on the CPU: {1000 * seconds(job.on_cpu):,.0f}"] if job.on_cpu else []
        figures = f"{first:.1f} | {ours:.3f} | {theirs:.3f} | {ours / theirs - 1:+.1%}"
        print(f"| {job.title} | {figures} | {'; '.join(peers)} |", flush=True)
        misses += [f"{job.title}: slower than C++"] * (ours > (1 + MOST_LOSS) * theirs)
        misses += [f"{job.title}: a slow first call"] * (first > MOST_FIRST_SECONDS)
    return misses


def compare_host_times() -> list[str]:
    """The GPU is kept busy, so a call that waited for it would show."""
    misses, half, zero = [], np.float32(0.5), np.float32(0)
    print("\n| A cached call, on the host | PyTorch, µs | CuPy, µs |\n| --- | --- | --- |")

    def works(module: Any, **place: str) -> dict[str, Work]:
        offsets = module.arange(0, 100_001, 50, dtype=module.int64, **place)
        text, floats = (
            wm.ragged(module.ones(100_000, dtype=x, **place), offsets) for x in (module.uint8, module.float32)
        )
        points = module.ones((1000, 3), dtype=module.float32, **place)
        return {
            "fold": lambda: wm.fold(text, FNV_START, FNV),
            "transduce": lambda: wm.transduce(floats, zero, RUNNING_SUM),
            "transform": lambda: wm.transform(points, ADVANCE, dt=half),
        }

    def microseconds(work: Work) -> float:
        work()
        torch.cuda.synchronize()
        torch.cuda._sleep(10**9)
        median = 1e6 * statistics.median(seconds(work) for _ in range(SMALL_CALLS))
        if torch.cuda.current_stream().query():
            sys.exit("a cached call waited for the GPU")
        return median

    with_torch, with_cupy = works(torch, device="cuda"), works(cupy)
    for name in with_torch:
        times = microseconds(with_torch[name]), microseconds(with_cupy[name])
        print(f"| `{name}` | {times[0]:.1f} | {times[1]:.1f} |")
        misses += [f"{name}: slow on the host"] * (max(times) > MOST_HOST_MICROSECONDS)
    return misses


def import_seconds(statement: str) -> float:
    script = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(ROUNDS))


def main() -> int:
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        # So that a first call compiles. The driver has a cache of NVRTC's results too.
        os.environ.update(WARPMEM_CACHE=folder, CUDA_CACHE_DISABLE="1")
        flags = ["-std=c++17", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-I", wm.get_include()]
        subprocess.run(["nvcc", *flags, Path(__file__).with_suffix(".cu"), "-o", f"{folder}/calls.so"], check=True)
        print(torch.cuda.get_device_name())
        misses = compare_jobs(ctypes.CDLL(f"{folder}/calls.so")) + compare_host_times()
    importing, loading = import_seconds("import warpmem"), import_seconds("from warpmem import fold")
    print(f"\nimport warpmem: {importing:.3f} s. With its calls, which import NumPy: {loading:.3f} s")
    misses += ["a slow import"] * (importing > MOST_IMPORT_SECONDS)
    print(*(f"missed: {each}" for each in misses), sep="\n")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
