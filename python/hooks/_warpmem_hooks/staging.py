"""Lets a kernel reach the tensors of a PyTorch that has no GPU."""

from __future__ import annotations

import copy
import ctypes
import sys
import weakref
from dataclasses import dataclass
from typing import Any

from . import driver

# Triton compiles for whether the host's pointer is a multiple of this, so the device's must be alike.
SPECIALISED_ALIGNMENT = 16

# The storages that kernels reach in place, by their first address.
exposed: set[int] = set()


def expose(storage: Any) -> None:
    """For a tensor whose address the script has taken, and may hand to a kernel in any way."""
    start = storage.data_ptr()
    if start in exposed or storage.nbytes() == 0:
        return
    driver.use_context()
    # It fails if the memory can be reached already.
    if driver.library.cuMemHostRegister_v2(ctypes.c_void_p(start), ctypes.c_size_t(storage.nbytes()), 0) == 0:
        exposed.add(start)
        weakref.finalize(storage, withdraw, start).atexit = False  # type: ignore[misc]


def withdraw(start: int) -> None:
    exposed.discard(start)
    driver.library.cuMemHostUnregister(ctypes.c_void_p(start))


@dataclass
class Region:
    """Host memory, and its copy on the device."""

    start: int
    end: int
    allocation: int = 0

    def on_device(self, address: int) -> int:
        return self.allocation + self.start % SPECIALISED_ALIGNMENT + address - self.start

    def upload(self) -> None:
        self.allocation = driver.result_of("cuMemAlloc_v2", self.on_device(self.end))
        driver.call("cuMemcpyHtoD_v2", self.on_device(self.start), self.start, self.end - self.start)

    def download(self) -> None:
        """What the kernel left alone is not written, since it may be a read-only file."""
        size = self.end - self.start
        result = bytearray(size)
        buffer = (ctypes.c_char * size).from_buffer(result)
        driver.call("cuMemcpyDtoH_v2", buffer, self.on_device(self.start), size)
        if result != memoryview((ctypes.c_char * size).from_address(self.start)).cast("B"):
            ctypes.memmove(self.start, buffer, size)


class StagedTensor:
    """All that Triton's launcher asks of a tensor is its address, which is known once the copies are made."""

    def __init__(self, address: int, regions: list[Region]) -> None:
        self.address, self.regions = address, regions

    def data_ptr(self) -> int:
        holder = next((each for each in self.regions if each.start <= self.address <= each.end), None)
        return holder.on_device(self.address) if holder else self.address


class Staging:
    """Copies each storage to a device allocation of its exact size for one launch, and back."""

    def __init__(self) -> None:
        self.regions: list[Region] = []

    def replace(self, value: Any) -> Any:
        """Gives an argument with its tensors replaced."""
        torch = sys.modules.get("torch")
        if torch is None or isinstance(value, (int, float)):
            return value
        if isinstance(value, torch.Tensor):
            with torch._C.DisableTorchFunction():
                return self.add(value) if value.is_cpu else value
        if isinstance(value, tuple):
            return tuple(map(self.replace, value))
        # A tensor descriptor, or the result of triton.reinterpret.
        if isinstance(getattr(value, "base", None), torch.Tensor) or hasattr(getattr(value, "base", None), "base"):
            value = copy.copy(value)
            value.base = self.replace(value.base)
        return value

    def add(self, tensor: Any) -> StagedTensor:
        storage = tensor.untyped_storage()
        start, end = storage.data_ptr(), storage.data_ptr() + storage.nbytes()
        if start == end or start in exposed:
            return StagedTensor(tensor.data_ptr(), [])
        # Storages overlap if they were made from one NumPy array.
        for other in [each for each in self.regions if each.start < end and start < each.end]:
            self.regions.remove(other)
            start, end = min(start, other.start), max(end, other.end)
        self.regions.append(Region(start, end))
        # Where one ends as the next starts, an address belongs to the later.
        self.regions.sort(key=lambda each: -each.start)
        return StagedTensor(tensor.data_ptr(), self.regions)

    def launch(self, launcher: Any, arguments: tuple[Any, ...]) -> None:
        driver.use_context()
        arguments = self.replace(arguments)
        try:
            for region in self.regions:
                region.upload()
            # The launch may be in a stream that does not follow the copies.
            if self.regions:
                driver.synchronize()
            launcher(*arguments)
            if self.regions or exposed:
                driver.synchronize()
            for region in self.regions:
                region.download()
        finally:
            for region in self.regions:
                driver.call("cuMemFree_v2", region.allocation)
