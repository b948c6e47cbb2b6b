"""The stand-in driver, through ctypes."""

from __future__ import annotations

import ctypes
from typing import Any

MULTIPROCESSORS, MAJOR, MINOR = 16, 75, 76  # of CUdevice_attribute

library = ctypes.CDLL("libcuda.so.1")
library.warpmem_take_fault_reports.restype = ctypes.c_char_p


def call(name: str, *arguments: Any) -> None:
    """Integers are passed in 64 bits, which suits addresses and sizes."""
    status = getattr(library, name)(*(ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments))
    if status != 0:
        text = ctypes.c_char_p()
        library.cuGetErrorString(status, ctypes.byref(text))
        raise RuntimeError(f"warpmem: {name} failed: {(text.value or b'').decode()}")


def result_of(name: str, *arguments: Any) -> int:
    """For a call that stores an unsigned number or a handle through its first parameter."""
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *arguments)
    return result.value


def use_context() -> None:
    """Makes sure that this thread has one."""
    call("cuInit", 0)
    if result_of("cuCtxGetCurrent") == 0:
        call("cuCtxSetCurrent", result_of("cuDevicePrimaryCtxRetain", 0))


def attribute(number: int) -> int:
    use_context()
    return result_of("cuDeviceGetAttribute", number, 0)


def capability(device: object = None) -> tuple[int, int]:
    return attribute(MAJOR), attribute(MINOR)


def device_name(device: object = None) -> str:
    use_context()
    name = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), 0)
    return name.value.decode()


def memory_info(device: object = None) -> tuple[int, int]:
    """The free bytes, and the total."""
    use_context()
    total = ctypes.c_size_t()
    return result_of("cuMemGetInfo_v2", ctypes.byref(total)), total.value


def synchronize(device: object = None) -> None:
    use_context()
    call("cuCtxSynchronize")
