"""Reads and makes DLPack capsules."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np

from . import _driver
from ._types import BFLOAT16, Dtype

CUDA = 2
ON_HOST, ON_GPU = (1, 3), (CUDA, 13)  # plain and pinned; device and managed
KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
BFLOAT = 4
NAME = b"dltensor"

# Prototypes of our own, since other libraries set the types of those in pythonapi.
pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
add_reference = ctypes.PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))


class ManagedTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_uint64),
        ("place", c_int32),
        ("device", c_int32),
        ("dimensions", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_uint64),
        ("owner", c_void_p),
        ("deleter", c_void_p),
    ]


def read(capsule: Any, name: str) -> tuple[int, tuple[int, ...], tuple[int, ...] | None, Dtype]:
    """The address, shape, strides in bytes and dtype. The capsule keeps the tensor, and deletes it when it goes."""
    tensor = ManagedTensor.from_address(pointer_in(capsule, NAME))
    if tensor.lanes != 1 or tensor.bits % 8 != 0 or (tensor.code not in KINDS and tensor.code != BFLOAT):
        raise TypeError(
            f"{name} has a dtype that warpmem does not know: DLPack's code {tensor.code}, {tensor.bits} bits"
        )
    dtype = BFLOAT16 if tensor.code == BFLOAT else np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}")
    strides = tuple(each * dtype.itemsize for each in tensor.strides[: tensor.dimensions]) if tensor.strides else None
    return tensor.data + tensor.offset, tuple(tensor.shape[: tensor.dimensions]), strides, dtype


def lend(owner: object, address: int, device: int, shape: tuple[int, ...], dtype: Dtype) -> Any:
    codes = {kind: code for code, kind in KINDS.items()}
    if dtype.kind not in codes and dtype != BFLOAT16:
        raise BufferError(f"DLPack has no dtype {dtype}")
    native = _driver.native()
    tensor = ManagedTensor(address, CUDA, device, len(shape), codes.get(dtype.kind, BFLOAT), 8 * dtype.itemsize, 1)
    tensor.shape = (c_int64 * len(shape))(*shape)
    held = (owner, tensor)
    add_reference(held)
    tensor.owner, tensor.deleter = id(held), ctypes.cast(native.warpmem_delete_tensor, c_void_p)
    return new_capsule(ctypes.addressof(tensor), NAME, ctypes.cast(native.warpmem_destroy_capsule, c_void_p))
