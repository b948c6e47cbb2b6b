"""Device memory of the package's own."""

from __future__ import annotations

import contextlib
import math
import weakref
from typing import Any

import numpy as np

from . import _dlpack, _driver
from ._types import Dtype

NO_WAIT = -1  # a stream in DLPack


def download(address: int, shape: tuple[int, ...], dtype: Dtype, stream: int) -> Any:
    host = np.empty(shape, dtype)
    if host.nbytes != 0:
        _driver.call("cuMemcpyDtoHAsync_v2", host.ctypes.data, address, host.nbytes, stream)
    _driver.call("cuStreamSynchronize", stream)
    return host


def release(device: _driver.Device, address: int, written: int) -> None:
    """On the default stream, since the one that wrote it may be gone. After a fault there is nothing to free."""
    with device, contextlib.suppress(RuntimeError):
        _driver.call("cuStreamWaitEvent", 0, written, 0)
        _driver.call("cuEventDestroy_v2", written)
        if address != 0:
            _driver.call("cuMemFreeAsync", address, 0)


class DeviceArray:
    """The result for inputs of a library that warpmem does not know. It has DLPack and the CUDA array interface."""

    __module__ = "warpmem"

    def __init__(self, address: int, shape: tuple[int, ...], dtype: Dtype, device: _driver.Device, stream: int) -> None:
        """Not for users. It takes over the memory, once the stream has all the work that writes it."""
        self.shape, self.dtype = shape, dtype
        self._address, self._device, self._stream, self._written = address, device, stream, _driver.mark(stream)
        weakref.finalize(self, release, device, address, self._written).atexit = False  # type: ignore[misc]

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"warpmem.DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self._device.number})"

    def copy_to_host(self) -> np.ndarray[Any, Any]:
        """Waits for the result, and returns it as a NumPy array."""
        with self._device:
            _driver.call("cuStreamWaitEvent", 0, self._written, 0)
            host: np.ndarray[Any, Any] = download(self._address, self.shape, self.dtype, 0)
        return host

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self._address if math.prod(self.shape) else 0, False),
            "shape": self.shape,
            "strides": None,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "stream": self._stream or 1,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CUDA, self._device.number

    def __dlpack__(
        self, *, stream: int | None = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray lends its memory as it is. For a copy, use copy_to_host()")
        if stream != NO_WAIT:
            with self._device:
                _driver.call("cuStreamWaitEvent", stream or 0, self._written, 0)
        return _dlpack.lend(self, self._address, self._device.number, self.shape, self.dtype)
