"""Runs the cases that its arguments name."""

import sys

import numpy as np
import tiles
from tiles import Managed

random = np.random.default_rng(0)
matrix = random.normal(size=(64, 100)).astype(np.float32)


def scale(kernel=tiles.scale):
    target = Managed(np.zeros_like(matrix))
    kernel[(7,)](Managed(matrix), target, matrix.size, 3.0, SIZE=1024)
    np.testing.assert_array_equal(target.read(), 3 * matrix)


def overrun():
    scale(tiles.scale_unmasked)


def softmax():
    target = Managed(np.zeros_like(matrix))
    tiles.softmax_rows[(64,)](Managed(matrix), target, 100, SIZE=128)
    np.testing.assert_allclose(target.read(), np.exp(matrix) / np.exp(matrix).sum(1)[:, None], rtol=1e-5)


def column():
    target = Managed(np.zeros(64, np.float32))
    tiles.first_column[(1,)](Managed(matrix), target, 100, SIZE=64, num_warps=2)
    np.testing.assert_array_equal(target.read(), matrix[:, 0])


def product():
    left, right = random.integers(-8, 8, (2, 64, 192)).astype(np.float16)
    target = Managed(np.zeros((64, 64), np.float32))
    tiles.transposed_product[(1,)](Managed(left), Managed(right), target, 192, SIZE=64)
    np.testing.assert_array_equal(target.read(), left.astype(np.float32) @ right.T)


def race():
    tiles.shift_in_place[(2,)](Managed(matrix), SIZE=128)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
        print(name)
