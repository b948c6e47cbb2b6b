"""Triton kernels, and arrays for them that need no PyTorch."""

import ctypes

import numpy as np
import triton
import triton.language as tl


@triton.jit
def scale(source, target, count, factor, SIZE: tl.constexpr):
    at = SIZE * tl.program_id(0) + tl.arange(0, SIZE)
    tl.store(target + at, factor * tl.load(source + at, at < count), at < count)


@triton.jit
def scale_unmasked(source, target, count, factor, SIZE: tl.constexpr):
    at = SIZE * tl.program_id(0) + tl.arange(0, SIZE)
    values = tl.load(source + at)  # no mask
    tl.store(target + at, factor * values, at < count)


@triton.jit
def softmax_rows(source, target, width, SIZE: tl.constexpr):
    inside = tl.arange(0, SIZE) < width
    at = width * tl.program_id(0) + tl.arange(0, SIZE)
    row = tl.load(source + at, inside, -1e30)
    powers = tl.exp(row - tl.max(row))  # reduction
    tl.store(target + at, powers / tl.sum(powers), inside)


@triton.jit
def first_column(source, target, width, SIZE: tl.constexpr):
    rows = tl.arange(0, SIZE)
    values = tl.load(source + rows * width)  # strided
    tl.store(target + rows, values)


@triton.jit
def transposed_product(left, right, target, depth, SIZE: tl.constexpr):
    across = tl.arange(0, SIZE)
    sums = tl.zeros((SIZE, SIZE), tl.float32)
    for start in range(0, depth, SIZE):
        at = across[:, None] * depth + start + across[None, :]
        sums += tl.dot(tl.load(left + at), tl.trans(tl.load(right + at)))
    tl.store(target + across[:, None] * SIZE + across[None, :], sums)


@triton.jit
def shift_in_place(values, SIZE: tl.constexpr):
    at = SIZE * tl.program_id(0) + tl.arange(0, SIZE)
    tl.store(values + at, tl.load(values + at + SIZE))  # race


class Managed:
    """A copy of a NumPy array that kernels can reach."""

    def __init__(self, values):
        cuda, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert cuda.cuCtxSetCurrent(context) == 0
        assert cuda.cuMemAllocManaged(ctypes.byref(address), ctypes.c_size_t(values.nbytes), 1) == 0
        self.memory = np.frombuffer((ctypes.c_char * values.nbytes).from_address(address.value), values.dtype)
        self.memory[:] = values.ravel()
        self.dtype, self.shape, self.wait = values.dtype, values.shape, cuda.cuCtxSynchronize

    def data_ptr(self):
        return self.memory.ctypes.data

    def read(self):
        self.wait()
        return self.memory.reshape(self.shape)
