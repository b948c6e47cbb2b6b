"""One description of an array from any library."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from . import _dlpack, _driver, _kinds
from ._types import BFLOAT16, Dtype, as_dtype

LEGACY_STREAM = 1  # what the array interfaces call stream 0


class Array:
    """On the device it is an address, and on the host a NumPy array. Making one needs no GPU."""

    __slots__ = (
        "name",
        "kind",
        "source",
        "shape",
        "dtype",
        "strides",
        "address",
        "device",
        "stream",
        "host",
        "valid",
        "loan",
    )

    def __init__(self, name: str, kind: _kinds.Kind, source: Any, shape: tuple[int, ...], dtype: Dtype) -> None:
        self.name, self.kind, self.source, self.shape, self.dtype = name, kind, source, shape, dtype
        self.strides: tuple[int, ...] | None = None  # in bytes, unless it is contiguous
        self.address = self.device = 0
        self.stream: int | None = None  # with none, the kind knows
        self.host: Any = None
        self.loan: Any = None  # what keeps a lent address valid
        self.valid: Any = None  # if it has Arrow's nulls, a bool for each record

    @staticmethod
    def of(value: Any, name: str) -> Array:
        torch, cupy, arrow = map(sys.modules.get, ("torch", "cupy", "pyarrow"))
        if torch and isinstance(value, torch.Tensor):
            return from_torch(value, name)
        if cupy and isinstance(value, cupy.ndarray):
            array = Array(name, _kinds.CUPY, value, value.shape, value.dtype)
            array.address, array.device = value.data.ptr, value.device.id
            array.strides = None if value.flags.c_contiguous else value.strides
            return array
        if arrow and isinstance(value, arrow.Array | arrow.ChunkedArray):
            from ._arrow import records_from

            return records_from(value, name)
        if isinstance(value, np.ndarray | list | tuple | range):
            return on_host(value, name)
        if interface := getattr(value, "__cuda_array_interface__", None):
            return from_interface(value, interface, name)
        if hasattr(value, "__dlpack__"):
            return from_dlpack(value, name)
        if hasattr(value, "__array__"):
            return on_host(value, name)
        try:
            return on_host(memoryview(value), name)
        except TypeError:
            advice = ": encode it" if isinstance(value, str) else ""
            raise TypeError(f"{name} must be an array or bytes, and is {type(value).__name__}{advice}") from None

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def is_unmoved(self) -> bool:
        """Whether this surely still holds. A tensor can be resized, and a foreign array can change its stream."""
        if self.kind is _kinds.TORCH:
            return bool(self.source.data_ptr() == self.address and self.source.shape == self.shape)
        return self.kind is _kinds.CUPY

    def element(self, outer: int = 1) -> Dtype:
        """The type of what lies inside the first `outer` dimensions."""
        return np.dtype((self.dtype, self.shape[outer:])) if len(self.shape) > outer else self.dtype

    def records(self) -> Array:
        """Itself, if it is a contiguous run of records."""
        if self.pitch() != self.element().itemsize:
            raise self.stride_error()
        return self

    def pitch(self) -> int:
        """The bytes from one row to the next, if each row is contiguous."""
        if not self.shape:
            raise ValueError(f"{self.name} must have at least one dimension")
        row = self.dtype.itemsize
        if self.strides is None or 0 in self.shape:
            return row * math.prod(self.shape[1:])
        for extent, stride in zip(self.shape[:0:-1], self.strides[:0:-1], strict=True):
            if extent != 1 and stride != row:
                raise self.stride_error()
            row *= extent
        if self.shape[0] != 1 and self.strides[0] < row:
            raise self.stride_error()
        return row if self.shape[0] == 1 else self.strides[0]

    def stride_error(self) -> ValueError:
        return ValueError(
            f"{self.name} has the shape {self.shape} and strides of {self.strides} bytes. Make it contiguous"
        )


def on_host(value: Any, name: str, kind: _kinds.Kind = _kinds.NUMPY) -> Array:
    if type(value).__name__ == "MaskedArray":
        raise TypeError(f"{name} is a masked array, whose mask would be lost. Use a pyarrow array with nulls")
    host = np.asarray(value)
    if host.dtype.hasobject or host.dtype.kind == "T":
        raise TypeError(f"{name} has the dtype {host.dtype}, which a GPU cannot hold. For strings, use a pyarrow array")
    if host.dtype.kind == "V":
        host = host.view(as_dtype(host.dtype))
    array = Array(name, kind, value, host.shape, host.dtype)
    array.host = host
    return array


def host_value(value: Any, name: str) -> Any:
    """A small argument as a NumPy array."""
    array = on_host(value, name) if isinstance(value, int | float | complex | np.generic) else Array.of(value, name)
    if array.host is None:
        raise ValueError(f"{name} is passed by value, so it must be on the host and not on a device")
    return array.host


TORCH_DTYPES: dict[Any, Dtype] = {}


def from_torch(tensor: Any, name: str) -> Array:
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided or tensor.is_nested:
        advice = "Give wm.ragged its values() and offsets()" if tensor.is_nested else "Make it dense"
        raise TypeError(f"{name} is a nested tensor or has the layout {tensor.layout}. {advice}")
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    if (dtype := TORCH_DTYPES.get(tensor.dtype)) is None:
        dtype = TORCH_DTYPES[tensor.dtype] = as_dtype(tensor.dtype)
    if not tensor.is_cuda:
        if not tensor.is_cpu:
            raise ValueError(f"{name} is on the device {tensor.device}, and must be on a CUDA device or the CPU")
        plain = tensor.detach().view(torch.int16) if dtype == BFLOAT16 else tensor.detach()
        array = on_host(plain.numpy().view(dtype), name, _kinds.TORCH_ON_HOST)
        array.source = tensor
        return array
    array = Array(name, _kinds.TORCH, tensor, tuple(tensor.shape), dtype)
    array.address, array.device = tensor.data_ptr(), tensor.get_device()
    if not tensor.is_contiguous():
        array.strides = tuple(stride * dtype.itemsize for stride in tensor.stride())
    return array


def from_interface(value: Any, interface: dict[str, Any], name: str) -> Array:
    if interface.get("mask") is not None:
        raise TypeError(f"{name} has a mask, which would be lost")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and "descr" in interface:
        dtype = np.lib.format.descr_to_dtype(interface["descr"])  # type: ignore[no-untyped-call]
    array = Array(name, _kinds.FOREIGN, value, tuple(interface["shape"]), dtype)
    array.address, array.strides = interface["data"][0] or 0, interface.get("strides")
    array.stream = 0 if interface.get("stream") in (None, LEGACY_STREAM) else interface["stream"]
    device = _driver.device_holding(array.address) if array.size else _driver.current_device()
    if device is None:
        raise ValueError(f"{name} has the address {array.address:#x}, which is on no CUDA device")
    array.device = device
    return array


def from_dlpack(value: Any, name: str) -> Array:
    place, device = value.__dlpack_device__()
    if place in _dlpack.ON_HOST:
        return on_host(np.from_dlpack(value), name)
    if place not in _dlpack.ON_GPU:
        raise ValueError(
            f"{name} is on a device of DLPack's type {int(place)}, and must be on a CUDA device or the CPU"
        )
    capsule = value.__dlpack__(stream=LEGACY_STREAM)
    address, shape, strides, dtype = _dlpack.read(capsule, name)
    array = Array(name, _kinds.FOREIGN, value, shape, dtype)
    array.address, array.strides, array.device, array.stream = address, strides, device, 0
    array.loan = capsule
    return array
