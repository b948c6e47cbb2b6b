"""Sets options on a script's kernels through Numba's events and extensions, and leaves NVIDIA's code as it is."""

from __future__ import annotations

import gc
import sys
from typing import Any

try:
    from numba.cuda.core import event

    LOCK_EVENT = "numba-cuda:compiler_lock"
except ImportError:  # the target that is built into Numba
    from numba.core import event

    LOCK_EVENT = "numba:compiler_lock"


class TensorArguments:
    """Numba reads a PyTorch tensor's address from C, where torch_device cannot see that."""

    def prepare_args(self, kind: Any, value: Any, **_: Any) -> tuple[Any, Any]:
        if adapter := sys.modules.get(f"{__package__}.torch_device"):
            for tensor in adapter.tensors_in(value):
                adapter.expose(tensor)
        return kind, value


def set_options(options: dict[str, Any]) -> None:
    if not options.get("lineinfo") and not options.get("debug"):
        # Reports need lines. With them, Numba's code cannot be optimised together with CUDA C++ that it links.
        options.update(lineinfo=True, lto=False)
    extensions = options.get("extensions") or []
    if not any(isinstance(each, TensorArguments) for each in extensions):
        options["extensions"] = [TensorArguments(), *extensions]


class BeforeCompiling(event.Listener):  # type: ignore[misc]
    """The event names no kernel, and the device functions that one calls have none, so all are looked up."""

    def __init__(self, kernel_type: type) -> None:
        self.kernel_type, self.depth = kernel_type, 0

    def on_start(self, _: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            for each in gc.get_referrers(self.kernel_type):
                if type(each) is self.kernel_type and hasattr(each, "targetoptions"):
                    set_options(each.targetoptions)

    def on_end(self, _: Any) -> None:
        self.depth -= 1


def adapt(dispatcher: Any) -> None:
    event.register(LOCK_EVENT, BeforeCompiling(dispatcher.CUDADispatcher))
