"""What scripts ask of torch.cuda. All work is done when it is issued, so every stream is the default one."""

from __future__ import annotations

import contextlib
import sys
import time
from types import SimpleNamespace
from typing import Any

from . import driver

# PyTorch's names, and the numbers of CUdevice_attribute.
PROPERTIES = {
    "max_threads_per_block": 1,
    "shared_memory_per_block": 8,
    "warp_size": 10,
    "multi_processor_count": driver.MULTIPROCESSORS,
    "L2_cache_size": 38,
    "max_threads_per_multi_processor": 39,
    "major": driver.MAJOR,
    "minor": driver.MINOR,
    "shared_memory_per_multiprocessor": 81,
    "regs_per_multiprocessor": 82,
    "shared_memory_per_block_optin": 97,
}
MEMORY_COUNTS = ["memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"]
IGNORED = ["init", "set_device", "set_stream", "empty_cache", "reset_peak_memory_stats"]


def calling_package(depth: int) -> str:
    """The top package of the code that is `depth` calls above the caller."""
    return str(sys._getframe(depth + 1).f_globals.get("__name__", "")).partition(".")[0]


def ignore(*arguments: Any, **options: Any) -> None:
    pass


class Event:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.seconds = 0.0

    def record(self, stream: Any = None) -> None:
        self.seconds = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        return (end.seconds - self.seconds) * 1000

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        driver.synchronize()

    wait = ignore


class Stream(contextlib.nullcontext):  # type: ignore[type-arg]
    cuda_stream = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(self)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query, synchronize = Event.query, Event.synchronize
    wait_event = wait_stream = ignore


def properties(device: object = None) -> SimpleNamespace:
    values = {name: driver.attribute(number) for name, number in PROPERTIES.items()}
    return SimpleNamespace(name=driver.device_name(), total_memory=driver.memory_info()[1], **values)


def adapt(cuda: Any) -> None:
    default_stream = Stream()
    replacements = {
        # PyTorch itself must go on believing that there is no GPU.
        "is_available": lambda: calling_package(1) != "torch",
        "device_count": lambda: int(calling_package(1) != "torch"),
        "current_device": lambda: 0,
        "get_device_capability": driver.capability,
        "get_device_name": driver.device_name,
        "get_device_properties": properties,
        "is_bf16_supported": lambda *arguments, **options: True,
        "is_current_stream_capturing": lambda: False,
        "mem_get_info": driver.memory_info,
        "synchronize": driver.synchronize,
        "current_stream": lambda device=None: default_stream,
        "default_stream": lambda device=None: default_stream,
        "stream": lambda stream: Stream(),
        "device": type("device", (Stream,), {}),
        "device_of": type("device_of", (Stream,), {}),
        "Stream": Stream,
        "Event": Event,
        # torch._dynamo needs a different function under each name.
        **{name: lambda device=None: 0 for name in MEMORY_COUNTS},
        **{name: lambda *arguments, **options: None for name in IGNORED},
    }
    vars(cuda).update(replacements)
    cuda.nvtx._nvtx = SimpleNamespace(**dict.fromkeys(["rangePushA", "rangePop", "markA"], ignore))
