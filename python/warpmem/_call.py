"""One call's device, stream and memory, and the running of its plans."""

from __future__ import annotations

import contextlib
import math
import struct
from typing import Any

import numpy as np

from . import _driver, _kinds
from ._arrays import Array
from ._device_array import download
from ._program import Program, Recipe, program_for
from ._types import Dtype, alignment_of, name_of

INTERNAL_ERROR = -(2**31)  # of warpmem_run_plan
BYTE, COUNT = np.dtype(np.uint8), np.dtype(np.int64)
pack_queue, pack_array, pack_rows = (struct.Struct(f"{words}Q").pack for words in (3, 2, 6))


class Call:
    """A context manager. The first array on a device, or else the first, gives the stream and the results' kind."""

    def __init__(self, name: str, *arrays: Array) -> None:
        self.name, self.arrays = name, arrays
        on_device = [each for each in arrays if each.host is None]
        self.lead = lead = on_device[0] if on_device else arrays[0]
        self.device = _driver.device_numbered(lead.device if on_device else _driver.current_device())
        self.stream = lead.kind.current_stream(lead.device) if lead.stream is None else lead.stream
        self.other_streams: set[int] = set()
        self.temporaries: list[int] = []
        for each in arrays:
            if each is not lead and on_device:
                self.admit(each)

    def admit(self, other: Array) -> None:
        lead = self.lead
        if other.kind is _kinds.TORCH_ON_HOST or (other.host is None and other.device != lead.device):
            place = "the device cpu" if other.host is not None else f"device {other.device}"
            raise ValueError(f"{other.name} is on {place}, and {lead.name} is on CUDA device {lead.device}")
        if other.valid is not None:
            raise ValueError(f"{other.name} has nulls, which a result on {lead.name}'s device cannot hold")
        if other.host is None and (other.kind is not lead.kind or other.stream is not None):
            stream = other.kind.current_stream(other.device) if other.stream is None else other.stream
            self.other_streams |= {stream} - {self.stream}

    def __enter__(self) -> Call:
        self.device.__enter__()
        for stream in self.other_streams:
            _driver.follow(self.stream, stream)
        return self

    def __exit__(self, *error: object) -> None:
        if self.temporaries or self.other_streams:
            # An error here is an earlier fault, which the next call or the one in flight reports.
            with contextlib.suppress(RuntimeError):
                for address in self.temporaries:
                    _driver.call("cuMemFreeAsync", address, self.stream)
                for stream in self.other_streams:
                    _driver.follow(stream, self.stream)
        self.device.__exit__()

    def temporary(self, size: int) -> int:
        """Memory that is freed when the call's work ends."""
        if size == 0:
            return 0
        self.temporaries.append(_driver.result_of("cuMemAllocAsync", size, self.stream))
        return self.temporaries[-1]

    def give_away(self, address: int) -> int:
        if address != 0:
            self.temporaries.remove(address)
        return address

    def address_of(self, array: Array) -> int:
        """One on the host is copied to the device, once."""
        if array.host is not None and array.address == 0 and array.size != 0:
            array.address = self.temporary(array.size)
            self.upload(np.ascontiguousarray(array.host), array.address)
        return array.address

    def upload(self, host: Any, address: int) -> None:
        _driver.call("cuMemcpyHtoDAsync_v2", address, host.ctypes.data, host.nbytes, self.stream)
        # A copy from pinned memory returns at once, and the caller may change the array as soon as we do.
        if self.lead.host is None:
            _driver.call("cuStreamSynchronize", self.stream)

    def copy_of(self, host: Any) -> Array:
        array = self.empty(host.shape, host.dtype)
        self.upload(host, array.address)
        return array

    def span(self, array: Array) -> bytes:
        return pack_array(self.address_of(array), array.shape[0])

    def empty(self, outer: tuple[int, ...], element: Dtype) -> Array:
        """A new array of the results' kind."""
        shape, dtype = outer + element.shape, element.base
        source, address = self.lead.kind.allocate(self, shape, dtype, math.prod(outer) * element.itemsize)
        array = Array("the result", self.lead.kind, source, shape, dtype)
        array.address = address
        return array

    def zeros(self, outer: tuple[int, ...], element: Dtype) -> Array:
        array = self.empty(outer, element)
        if array.size != 0:
            _driver.call("cuMemsetD8Async", array.address, 0, array.size, self.stream)
        return array

    def result(self, array: Array) -> Any:
        return self.lead.kind.result(self, array)

    def download(self, array: Array) -> Any:
        return download(array.address, array.shape, array.dtype, self.stream)

    def read(self, array: Array, index: int) -> int:
        """Waits for one integer."""
        return int(download(array.address + index * array.dtype.itemsize, (), array.dtype, self.stream))

    def program(self, recipe: Recipe) -> Program:
        return program_for(self.device, recipe)

    def run(self, program: Program, plan: str, *parameters: bytes) -> None:
        """The parameters follow the plan's `queue`."""
        run_plan, arguments = _driver.native().warpmem_run_plan, b"".join(parameters)
        packed = pack_queue(self.stream, 0, 0) + arguments
        status = run_plan(program.plans[plan], packed, len(packed))
        if status > 0:
            # The library's allocator reuses it only in the stream's order.
            scratch = self.empty((status,), BYTE)
            status = run_plan(
                program.plans[plan], pack_queue(self.stream, scratch.address, status) + arguments, len(packed)
            )
        if status != 0:
            raise self.error_for(status)

    def error_for(self, status: int) -> Exception:
        if status == INTERNAL_ERROR:
            return RuntimeError(f"{self.name}: {_driver.native().warpmem_last_error().decode()}")
        if -status == _driver.INVALID_VALUE:
            for each in self.arrays:
                if (each.address | each.pitch()) % (needed := alignment_of(each.dtype)) != 0:
                    return ValueError(
                        f"{each.name} is misaligned: its dtype {name_of(each.dtype)} needs an address and strides that "
                        f"are multiples of {needed} bytes"
                    )
            if any(each.name == "out" for each in self.arrays):
                return ValueError(f"out overlaps an input of {self.name}")
        return _driver.error_for(-status, self.name)
