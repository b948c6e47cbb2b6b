"""Gives PyTorch a device "cuda" whose tensors are really the CPU's. Its own operations run natively."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import staging, torch_cuda

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
# Their devices are only names.
NAMING_FUNCTIONS = (torch.device, torch._C._nn._parse_to)
default_device: Any = None


def storage_of(tensor: Any) -> Any:
    """None for a tensor that has no plain memory on the host."""
    with torch._C.DisableTorchFunction():
        is_plain = tensor.is_cpu and tensor.layout == torch.strided and torch._C._has_storage(tensor)
        try:
            return tensor.untyped_storage() if is_plain else None
        except NotImplementedError:  # under torch.func
            return None


def is_on_gpu(tensor: Any) -> bool:
    """What was made out of sight, as a gradient is, counts as the GPU's."""
    storage = storage_of(tensor)
    return storage is not None and getattr(storage, "_warpmem_is_on_gpu", True)


def expose(tensor: Any) -> None:
    if is_on_gpu(tensor):
        staging.expose(storage_of(tensor))


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple) or (isinstance(value, list) and value and not isinstance(value[0], (int, float))):
        for each in value:
            yield from tensors_in(each)


def place(result: Any, on_gpu: bool, inputs: list[Any]) -> Any:
    """A view stays where its base is."""
    for tensor in tensors_in(result):
        storage = storage_of(tensor)
        if storage is not None and not any(storage is storage_of(each) for each in inputs):
            storage._warpmem_is_on_gpu = on_gpu
    return result


def names_gpu(device: Any) -> bool | None:
    """None for what is neither the GPU nor the CPU."""
    if isinstance(device, bool) or not isinstance(device, (str, int, torch.device)):
        return None
    named = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if named.type == "cuda" and named.index not in (None, 0):
        raise RuntimeError(f"CUDA error: invalid device ordinal. warpmem emulates one GPU, and there is no {named}")
    return {"cuda": True, "cpu": False}.get(named.type)


def move(tensor: Any, *arguments: Any, **options: Any) -> Any:
    """Tensor.to. As with a GPU, a move between the devices makes a copy."""
    first = arguments[0] if arguments else options.get("other")
    if isinstance(first, torch.Tensor):
        to_gpu: bool | None = is_on_gpu(first)
    elif (to_gpu := names_gpu(first)) is not None:
        arguments = (CPU, *arguments[1:])
    elif (to_gpu := names_gpu(options.get("device"))) is not None:
        options["device"] = CPU
    else:
        to_gpu = is_on_gpu(tensor)
    result = tensor.to(*arguments, **options)
    if result is tensor and to_gpu != is_on_gpu(tensor):
        result = tensor.clone()
    return place(result, bool(to_gpu), [tensor])


def move_to_gpu(tensor: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return move(tensor, GPU if device is None else device, **options)


METHODS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.to: move,
    torch.Tensor.cuda: move_to_gpu,
    torch.Tensor.cpu: lambda tensor, **options: move(tensor, CPU, **options),
    torch.Tensor.pin_memory: lambda tensor, device=None: tensor,
    torch.Tensor.record_stream: torch_cuda.ignore,
}


class EmulatedDevice(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = dict(options or {})
        if function in NAMING_FUNCTIONS:
            return function(*arguments, **options)
        if function in METHODS:
            return METHODS[function](*arguments, **options)
        if default_device is not None and options.get("device") is None and function in factories():
            options["device"] = default_device
        inputs = [tensor for each in (*arguments, *options.values()) for tensor in tensors_in(each)]
        on_gpu = names_gpu(options.get("device"))
        if on_gpu:
            options["device"] = CPU
        options.pop("pin_memory", None)
        result = function(*arguments, **options)
        if next(tensors_in(result), None) is None:
            return result
        # These would share the memory of what they were given.
        if on_gpu is not None and function in (torch.as_tensor, torch.asarray):
            is_there = isinstance(arguments[0], torch.Tensor) and is_on_gpu(arguments[0])
            result = result.clone() if on_gpu != is_there else result
        return place(result, any(map(is_on_gpu, inputs)) if on_gpu is None else on_gpu, inputs)


def factories() -> Any:
    from torch.utils._device import _device_constructors

    return _device_constructors()


def in_mode(function: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch keeps a mode for one thread, and suspends it during a backward pass."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        with EmulatedDevice():
            return function(*arguments, **options)

    return wrapper


def pretend(name: str, on_gpu: Any) -> None:
    """Only the script is told so. PyTorch's own Python must choose its code for the CPU."""
    real = getattr(torch._C.TensorBase, name)

    def get(tensor: Any) -> Any:
        with torch._C.DisableTorchFunction():
            is_script = torch_cuda.calling_package(1) not in ("torch", __package__)
            return on_gpu if is_script and is_on_gpu(tensor) else real.__get__(tensor)

    setattr(torch.Tensor, name, property(get))


def adapt_tensors() -> None:
    pretend("device", GPU)
    pretend("is_cuda", True)
    pretend("is_cpu", False)
    torch.Tensor.get_device = lambda tensor: 0 if is_on_gpu(tensor) else -1

    def data_ptr(tensor: Any) -> Any:
        # Triton generates the code that binds a kernel's arguments, which is then in no package.
        if torch_cuda.calling_package(1) not in ("torch", "triton", "", __package__):
            expose(tensor)
        with torch._C.DisableTorchFunction():
            return torch._C.TensorBase.data_ptr(tensor)

    def array_interface(tensor: Any) -> dict[str, Any]:
        if not is_on_gpu(tensor):
            raise AttributeError("__cuda_array_interface__ is for tensors on the GPU")
        expose(tensor)
        return {**tensor.detach().numpy().__array_interface__, "version": 2}

    torch.Tensor.data_ptr = data_ptr
    torch.Tensor.__cuda_array_interface__ = property(array_interface)


def adapt_functions() -> None:
    from_numpy, start_autocast, make_generator = torch.from_numpy, torch.autocast.__init__, torch.Generator

    def set_default_device(device: Any) -> None:
        global default_device
        default_device = device

    def autocast(self: Any, device_type: str, dtype: Any = None, *arguments: Any, **options: Any) -> None:
        if device_type == "cuda":
            device_type, dtype = "cpu", dtype or torch.float16
        start_autocast(self, device_type, dtype, *arguments, **options)

    class AnyGenerator(type(make_generator)):  # type: ignore[misc]
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, make_generator)

    class Generator(make_generator, metaclass=AnyGenerator):  # type: ignore[misc, valid-type]
        def __new__(cls, device: Any = CPU) -> Any:
            return super().__new__(cls, CPU if names_gpu(device) else device)

    torch.from_numpy = lambda array: place(from_numpy(array), False, [])
    torch.set_default_device = set_default_device
    torch.get_default_device = lambda: GPU if names_gpu(default_device) else torch.device(default_device or CPU)
    torch.autocast.__init__ = autocast
    torch.Generator = Generator
    # For torch.load. The first number puts it before PyTorch's own.
    torch.serialization.register_package(1, torch_cuda.ignore, lambda data, at: data if at.startswith("cuda") else None)


def adapt(module: Any) -> None:
    torch_cuda.adapt(module.cuda)
    adapt_tensors()
    adapt_functions()
    backward = torch.autograd.function.BackwardCFunction
    for name in {"apply", "apply_boxed"} & set(vars(backward)):
        setattr(backward, name, in_mode(getattr(backward, name)))
    thread: Any = threading.Thread
    thread._bootstrap_inner = in_mode(thread._bootstrap_inner)
    EmulatedDevice().__enter__()
