"""Numba gives its PTX the script's lines only if asked, and reports need them."""

from __future__ import annotations

import functools
import inspect
from typing import Any


def adapt(module: Any) -> None:
    compile_cuda = module.compile_cuda
    signature = inspect.signature(compile_cuda)

    @functools.wraps(compile_cuda)
    def compile_with_lines(*arguments: Any, **options: Any) -> Any:
        bound = signature.bind(*arguments, **options)
        bound.arguments["lineinfo"] = not bound.arguments.get("debug")
        return compile_cuda(*bound.args, **bound.kwargs)

    module.compile_cuda = compile_with_lines
