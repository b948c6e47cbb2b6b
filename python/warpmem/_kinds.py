"""For each library: its current stream, its allocator, and the form of its results."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from ._device_array import DeviceArray
from ._types import BFLOAT16, NUMBERS, Dtype, name_of

if TYPE_CHECKING:
    from ._arrays import Array
    from ._call import Call


class Kind:
    """NumPy's. The call's own memory holds a result, until it is copied back."""

    def current_stream(self, device: int) -> int:
        return 0

    def allocate(self, call: Call, shape: tuple[int, ...], dtype: Dtype, size: int) -> tuple[Any, int]:
        """The library's array, and its address."""
        return None, call.temporary(size)

    def result(self, call: Call, array: Array) -> Any:
        """`array` came from `allocate`, and its first dimension may have shrunk since."""
        return call.download(array)


@functools.cache
def torch_dtype(dtype: Dtype) -> Any:
    if dtype not in NUMBERS:
        raise TypeError(f"the result would have the dtype {dtype}, which PyTorch lacks. Use a row, as in (np.int32, 2)")
    return getattr(sys.modules["torch"], name_of(dtype))


@functools.cache
def torch_device(number: int) -> Any:
    return sys.modules["torch"].device("cuda", number)


class LibraryOnDevice(Kind):
    def result(self, call: Call, array: Array) -> Any:
        return array.source if array.source.shape[0] == array.shape[0] else array.source[: array.shape[0]]


class Torch(LibraryOnDevice):
    def current_stream(self, device: int) -> int:
        stream: int = sys.modules["torch"].cuda.current_stream(device).cuda_stream
        return stream

    def allocate(self, call: Call, shape: tuple[int, ...], dtype: Dtype, size: int) -> tuple[Any, int]:
        tensor = sys.modules["torch"].empty(shape, dtype=torch_dtype(dtype), device=torch_device(call.device.number))
        return tensor, tensor.data_ptr()


class TorchOnHost(Kind):
    def result(self, call: Call, array: Array) -> Any:
        host = call.download(array)
        dtype = torch_dtype(array.dtype)
        return sys.modules["torch"].from_numpy(host.view("i2") if array.dtype == BFLOAT16 else host).view(dtype)


class CuPy(LibraryOnDevice):
    """Its current device is that of the current context, and so the call's."""

    def current_stream(self, device: int) -> int:
        stream: int = sys.modules["cupy"].cuda.get_current_stream(device).ptr
        return stream

    def allocate(self, call: Call, shape: tuple[int, ...], dtype: Dtype, size: int) -> tuple[Any, int]:
        array = sys.modules["cupy"].empty(shape, dtype)
        return array, array.data.ptr


class Foreign(Kind):
    def result(self, call: Call, array: Array) -> Any:
        result = DeviceArray(call.give_away(array.address), array.shape, array.dtype, call.device, call.stream)
        given = call.lead.source
        if hasattr(given, "__array_namespace__"):
            # JAX narrows 64-bit numbers, unless it was told to allow them.
            converted = given.__array_namespace__().from_dlpack(result)
            return converted if getattr(converted.dtype, "itemsize", None) in (None, result.dtype.itemsize) else result
        if type(given).__module__.startswith("numba"):
            return sys.modules["numba.cuda"].as_cuda_array(result, sync=True)
        return result


class Arrow(Kind):
    def result(self, call: Call, array: Array) -> Any:
        from ._arrow import records_to_arrow

        return records_to_arrow(call.download(array), array.valid, call.lead.source)


NUMPY, ARROW, TORCH, TORCH_ON_HOST, CUPY, FOREIGN = Kind(), Arrow(), Torch(), TorchOnHost(), CuPy(), Foreign()
