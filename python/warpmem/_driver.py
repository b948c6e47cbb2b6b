"""The CUDA driver and the package's native library, through ctypes."""

from __future__ import annotations

import ctypes
import functools
from ctypes import byref, c_char_p, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from ._paths import PREFIX

INVALID_VALUE, OUT_OF_MEMORY = 1, 2  # of CUresult
MAJOR, MINOR = 75, 76  # of CUdevice_attribute
POINTER_DEVICE = 9  # of CUpointer_attribute
EVENT_WITHOUT_TIMING = 2
LEAST_DRIVER, LEAST_ARCHITECTURE = 13000, 75
NO_GPU = "warpmem found no GPU ({}). To run with none, start the script as: warpmem run script.py"


@functools.cache
def driver() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise RuntimeError(NO_GPU.format("there is no NVIDIA driver")) from None
    if status := library.cuInit(0):
        raise RuntimeError(NO_GPU.format(f"cuInit gave error {status}"))
    version = ctypes.c_int()
    library.cuDriverGetVersion(byref(version))
    if version.value < LEAST_DRIVER:
        raise RuntimeError(f"warpmem needs a driver for CUDA 13, and this one is for CUDA {version.value // 1000}")
    return library


@functools.cache
def native() -> ctypes.CDLL:
    driver()
    library = ctypes.CDLL(str(PREFIX / "lib/warpmem/libwarpmem_plans.so"))
    library.warpmem_last_error.restype = c_char_p
    library.warpmem_load_plan.argtypes, library.warpmem_load_plan.restype = (c_char_p, c_char_p, c_void_p), c_void_p
    library.warpmem_run_plan.argtypes, library.warpmem_run_plan.restype = (c_void_p, c_char_p, c_size_t), c_int64
    return library


def error_for(status: int, what: str) -> Exception:
    text = c_char_p()
    driver().cuGetErrorString(status, byref(text))
    kind = MemoryError if status == OUT_OF_MEMORY else RuntimeError
    return kind(f"{what} failed with CUDA error {status}: {(text.value or b'unknown').decode()}")


def call(name: str, *arguments: Any) -> None:
    """Integers are passed in 64 bits, which suits addresses, sizes and handles."""
    if status := getattr(driver(), name)(*[c_uint64(x) if isinstance(x, int) else x for x in arguments]):
        raise error_for(status, name)


def result_of(name: str, *arguments: Any) -> int:
    """For a call that stores an unsigned number or a handle through its first parameter."""
    result = c_uint64()
    call(name, byref(result), *arguments)
    return result.value


class Device:
    """Within `with`, the device's primary context is current. PyTorch, CuPy, JAX and Numba all use that one."""

    def __init__(self, number: int) -> None:
        self.number = number
        major, minor = (result_of("cuDeviceGetAttribute", part, number) for part in (MAJOR, MINOR))
        self.architecture = 10 * major + minor
        if self.architecture < LEAST_ARCHITECTURE:
            raise ValueError(f"device {number} is sm_{self.architecture}, and warpmem needs sm_75 or later")
        self.context = c_void_p(result_of("cuDevicePrimaryCtxRetain", number))
        self.push, self.pop = driver().cuCtxPushCurrent_v2, driver().cuCtxPopCurrent_v2

    def __enter__(self) -> None:
        self.push(self.context)

    def __exit__(self, *error: object) -> None:
        self.pop(None)


device_numbered = functools.cache(Device)


def current_device() -> int:
    return result_of("cuCtxGetDevice") if result_of("cuCtxGetCurrent") else 0


def device_holding(address: int) -> int | None:
    number = ctypes.c_int()
    return None if driver().cuPointerGetAttribute(byref(number), POINTER_DEVICE, c_uint64(address)) else number.value


def mark(stream: int) -> int:
    """An event for the stream's work so far. The caller destroys it."""
    event = result_of("cuEventCreate", EVENT_WITHOUT_TIMING)
    call("cuEventRecord", event, stream)
    return event


def follow(later: int, earlier: int) -> None:
    """Makes one stream wait for another's work so far."""
    event = mark(earlier)
    call("cuStreamWaitEvent", later, event, 0)
    call("cuEventDestroy_v2", event)
