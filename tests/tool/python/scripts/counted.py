"""Launches whose totals are compared with Nsight Compute's. tests/tool/explain/record_counters.sh records those."""

import numpy as np
import tiles
import triton
import triton.language as tl
from tiles import Managed

random = np.random.default_rng(3)


@triton.jit
def flip(source, target, height, width, SIZE: tl.constexpr):
    down = (SIZE * tl.program_id(0) + tl.arange(0, SIZE))[:, None]
    across = (SIZE * tl.program_id(1) + tl.arange(0, SIZE))[None, :]
    inside = (down < height) & (across < width)
    tl.store(target + across * height + down, tl.load(source + down * width + across, inside), inside)


@triton.jit
def multiply(left, right, target, width, depth, SIZE: tl.constexpr, DEPTH: tl.constexpr):
    down = (SIZE * tl.program_id(0) + tl.arange(0, SIZE))[:, None]
    across = (SIZE * tl.program_id(1) + tl.arange(0, SIZE))[None, :]
    sums = tl.zeros((SIZE, SIZE), tl.float32)
    for start in range(0, depth, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        sums += tl.dot(tl.load(left + down * depth + inner[None, :]), tl.load(right + inner[:, None] * width + across))
    tl.store(target + down * width + across, sums.to(target.dtype.element_ty))


def softmax(height, width, size):
    values = random.normal(size=(height, width)).astype(np.float32)
    target = Managed(np.zeros_like(values))
    tiles.softmax_rows[(height,)](Managed(values), target, width, SIZE=size)
    np.testing.assert_allclose(target.read(), np.exp(values) / np.exp(values).sum(1)[:, None], rtol=1e-5)


def transpose(height, width, size, dtype):
    values = random.normal(size=(height, width)).astype(dtype)
    target = Managed(np.zeros((width, height), dtype))
    flip[(triton.cdiv(height, size), triton.cdiv(width, size))](Managed(values), target, height, width, SIZE=size)
    np.testing.assert_array_equal(target.read(), values.T)


def product(size, dtype, height=128, width=192, depth=160):
    left, right = (random.integers(-3, 4, shape).astype(dtype) for shape in ((height, depth), (depth, width)))
    target = Managed(np.zeros((height, width), dtype))
    multiply[(height // size, width // size)](Managed(left), Managed(right), target, width, depth, SIZE=size, DEPTH=32)
    np.testing.assert_array_equal(target.read(), left @ right)


softmax(37, 781, 1024)
softmax(16, 4096, 4096)
transpose(100, 75, 32, np.float32)
transpose(192, 320, 64, np.float16)
product(64, np.float16)  # with wgmma
product(32, np.float16)  # with ldmatrix and mma
product(64, np.float32)
