"""Inputs, the plain loops that results are held against, and device arrays of no known library."""

import ctypes

import numpy as np

FNV_START = np.uint32(2166136261)
FNV = "return (state ^ value) * 16777619u;"
ESCAPE = "if (value == '\"') put('\\\\'); put(value);"
GUARD = 0xA5


def fnv(row):
    state = int(FNV_START)
    for byte in bytes(row):
        state = (state ^ byte) * 16777619 % 2**32
    return state


def random_lines(count, seed=1):
    random = np.random.default_rng(seed)
    return [random.integers(32, 127, length, np.uint8).tobytes() + b"\n" for length in random.integers(0, 90, count)]


def offsets_of(rows, dtype=np.int64, first=0):
    return np.cumsum([first, *map(len, rows)]).astype(dtype)


def rows_of(values, offsets):
    return [values[start:end] for start, end in zip(offsets[:-1], offsets[1:], strict=True)]


def cuda(name, *arguments):
    words = [ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments]
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*words) == 0, name


def made_by(name, *arguments):
    result = ctypes.c_uint64()
    cuda(name, ctypes.byref(result), *arguments)
    return result.value


class OnDevice:
    """A copy with only the CUDA array interface, `shift` bytes into an allocation that has guard bytes."""

    def __init__(self, host, shift=16, stream=None, **changes):
        cuda("cuInit", 0)
        cuda("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
        self.host, self.shift = np.ascontiguousarray(host), shift
        self.whole = np.full(self.host.nbytes + shift + 16, GUARD, np.uint8)
        self.whole[shift:-16] = np.frombuffer(self.host, np.uint8)
        self.address = made_by("cuMemAlloc_v2", self.whole.nbytes)
        cuda("cuMemcpyHtoD_v2", self.address, self.whole.ctypes.data, self.whole.nbytes)
        cuda("cuCtxSynchronize")
        place = {"data": (self.address + shift, False), "stream": stream}
        self.__cuda_array_interface__ = {**self.host.__array_interface__, **place, **changes}

    def copy_to_host(self):
        cuda("cuCtxSynchronize")
        cuda("cuMemcpyDtoH_v2", self.whole.ctypes.data, self.address, self.whole.nbytes)
        assert {*self.whole[: self.shift], *self.whole[-16:]} == {GUARD}
        return self.whole[self.shift : -16].view(self.host.dtype).reshape(self.host.shape).copy()


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__
