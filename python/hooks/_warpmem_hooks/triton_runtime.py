"""Makes Triton use the emulated GPU, whatever PyTorch thinks of it."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from . import driver
from .staging import Staging


def adapt_base_driver(module: Any) -> None:
    def initialise(self: Any) -> None:
        self.get_device_capability = driver.capability
        self.get_current_stream = lambda device=None: 0
        self.get_current_device = current_device
        self.set_current_device = lambda device: None

    def current_device() -> int:
        driver.use_context()
        return 0

    module.GPUDriver.__init__ = initialise


def adapt_driver(module: Any) -> None:
    make_launcher = module.CudaLauncher.__init__

    def initialise(self: Any, *arguments: Any) -> None:
        make_launcher(self, *arguments)
        # Only here do the arguments include the memory that Triton allocates for itself.
        launch = self.launch
        self.launch = lambda *values: Staging().launch(launch, values)

    def is_active() -> bool:
        driver.use_context()
        return True

    module.CudaLauncher.__init__ = initialise
    module.CudaDriver.is_active = staticmethod(is_active)
    # A benchmark would clear 256 MB before each run, to empty a cache that is not there.
    module.CudaDriver.get_empty_cache_for_benchmark = lambda self: sys.modules["torch"].empty(0)


def own_ptxas(architecture: int) -> str:
    """Its machine code may differ from that of the toolkit's, which may also be missing."""
    compiler: Any = sys.modules["triton.backends.nvidia.compiler"]
    try:
        return str(compiler.get_ptxas(architecture).path)
    except (AttributeError, TypeError):
        return os.path.join(os.path.dirname(compiler.__file__), "bin", "ptxas")


def adapt_compiled_kernel(module: Any) -> None:
    load = module.CompiledKernel._init_handles

    @functools.wraps(load)
    def load_with_source(self: Any) -> None:
        if self.module is not None or "ptx" not in self.asm:
            return load(self)  # type: ignore[no-any-return]
        ptxas = own_ptxas(self.metadata.target.arch)
        driver.library.warpmem_offer_source(self.asm["ptx"].encode(), os.fsencode(ptxas))
        try:
            load(self)
        finally:
            driver.library.warpmem_offer_source(b"", b"")

    module.CompiledKernel._init_handles = load_with_source


def adapt_autotuner(module: Any) -> None:
    """Times mean nothing here. Each configuration runs once, so that it is checked, and the first that fits wins."""
    try_configuration = module.Autotuner._bench

    def run_once(launch: Callable[[], None], quantiles: Any = None, **_: Any) -> list[float]:
        launch()
        return [1.0, 1.0, 1.0]

    @functools.wraps(try_configuration)
    def bench(self: Any, *arguments: Any, **options: Any) -> Any:
        self.do_bench = run_once
        return try_configuration(self, *arguments, **options)

    def without_disk_cache(self: Any, key: Any, configurations: Any, tune: Callable[[], None]) -> bool:
        """A real GPU must never find this choice there."""
        tune()
        return False

    module.Autotuner._bench = bench
    module.Autotuner.check_disk_cache = without_disk_cache
