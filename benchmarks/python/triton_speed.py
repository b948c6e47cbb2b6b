"""Times Triton kernels under `warpmem run` and under Triton's interpreter: triton_speed.py WARPMEM.

It needs Triton and PyTorch, and fails if a target is missed.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl

LEAST_SPEEDUP, MOST_PRODUCT_SECONDS = 50, 5
RUNS = 3


@triton.jit  # type: ignore[misc]
def add(left: tl.tensor, right: tl.tensor, target: tl.tensor, count: tl.tensor, SIZE: tl.constexpr) -> None:
    at = SIZE * tl.program_id(0) + tl.arange(0, SIZE)
    tl.store(target + at, tl.load(left + at, at < count) + tl.load(right + at, at < count), at < count)


@triton.jit  # type: ignore[misc]
def softmax(source: tl.tensor, target: tl.tensor, width: tl.tensor, SIZE: tl.constexpr) -> None:
    inside = tl.arange(0, SIZE) < width
    at = width * tl.program_id(0) + tl.arange(0, SIZE)
    row = tl.load(source + at, inside, -1e30)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(target + at, powers / tl.sum(powers, 0), inside)


@triton.jit  # type: ignore[misc]
def product(left: tl.tensor, right: tl.tensor, target: tl.tensor, side: tl.constexpr, SIZE: tl.constexpr) -> None:
    across = tl.arange(0, SIZE)
    rows, columns = (SIZE * tl.program_id(0) + across)[:, None], (SIZE * tl.program_id(1) + across)[None, :]
    sums = tl.zeros((SIZE, SIZE), tl.float32)
    for start in range(0, side, SIZE):
        left_tile = tl.load(left + rows * side + start + across[None, :])
        sums = tl.dot(left_tile, tl.load(right + (start + across[:, None]) * side + columns), sums)
    tl.store(target + rows * side + columns, sums.to(tl.float16))


def best_seconds(launch: Callable[[], Any], target: Any, expected: Any) -> float:
    """The first launch compiles, and is not timed. The others include the copies of the tensors."""
    launch()
    torch.testing.assert_close(target, expected)
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return min(times)


def measure() -> dict[str, float]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    x, y, sums = torch.randn(3, 1 << 20).unbind()
    x, y, sums = x.clone(), y.clone(), sums.clone()
    rows, shares = torch.randn(1024, 781), torch.empty(1024, 781)
    a, b, c = (torch.randint(-4, 4, (512, 512)).half() for _ in range(3))
    return {
        "Vector add, 2^20 floats": best_seconds(lambda: add[(1024,)](x, y, sums, len(x), SIZE=1024), sums, x + y),
        "Softmax, 1,024 rows of 781": best_seconds(
            lambda: softmax[(1024,)](rows, shares, 781, SIZE=1024), shares, rows.softmax(1)
        ),
        "Half-precision product, 512 cubed": best_seconds(
            lambda: product[(8, 8)](a, b, c, 512, SIZE=64), c, (a.float() @ b.float()).half()
        ),
    }


def times_under(prefix: list[str], **variables: str) -> dict[str, float]:
    output = subprocess.check_output([*prefix, sys.executable, __file__], env={**os.environ, **variables})
    return dict(json.loads(output))


def compare(tool: str) -> int:
    interpreted = times_under([], TRITON_INTERPRET="1")
    is_met = True
    for architecture in ("sm_80", "sm_90"):
        for name, seconds in times_under([tool, "run", "--arch", architecture]).items():
            speedup = interpreted[name] / seconds
            is_met &= seconds < MOST_PRODUCT_SECONDS if "product" in name else speedup >= LEAST_SPEEDUP
            print(f"{architecture} {name:34} {seconds:7.3f} s, interpreter {interpreted[name]:7.3f} s, {speedup:5.1f}x")
    return int(not is_met)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(compare(sys.argv[1]))
    if "WARPMEM_EMULATED" not in os.environ and "TRITON_INTERPRET" not in os.environ:
        sys.exit(__doc__)
    print(json.dumps(measure()))
