"""Adapts Triton, PyTorch, Numba and pytest to the emulated GPU, as a script imports each. Nothing here is public."""

from __future__ import annotations

import importlib
import sys

TYPE_CHECKING = False  # every Python under the tool runs this file, and importing typing would double its start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Once the module on the left has run, it is given to the function on the right.
ADAPTERS = {
    "torch": "torch_device.adapt",
    "triton.backends.driver": "triton_runtime.adapt_base_driver",
    "triton.backends.nvidia.driver": "triton_runtime.adapt_driver",
    "triton.compiler.compiler": "triton_runtime.adapt_compiled_kernel",
    "triton.runtime.autotuner": "triton_runtime.adapt_autotuner",
    "numba.cuda.dispatcher": "numba_runtime.adapt",
    "_pytest.config": "pytest_loader.adapt",
}


class AdaptingLoader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        module.__loader__ = spec.loader = self.loader
        self.loader.exec_module(module)
        file, function = ADAPTERS[spec.name].split(".")
        getattr(importlib.import_module(f"{__name__}.{file}"), function)(module)


class AdaptingFinder:
    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path:
            spec: Any = finder is not self and hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                # A folder that merely has the name is a namespace package, with no file. Numba's finder calls this one.
                if spec.has_location and not isinstance(spec.loader, AdaptingLoader):
                    spec.loader = AdaptingLoader(spec.loader)
                return spec  # type: ignore[no-any-return]
        return None


def install() -> None:
    sys.meta_path.insert(0, AdaptingFinder())
