"""Ragged rows and records on a GPU, at the speed of memory, with steps as C++ snippets. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING

from ._paths import get_include

__all__ = [
    "DeviceArray",
    "Rows",
    "SnippetError",
    "expand",
    "filter",
    "fold",
    "gather",
    "get_include",
    "ragged",
    "scatter",
    "split",
    "take",
    "transduce",
    "transform",
]

if TYPE_CHECKING:
    from ._device_array import DeviceArray
    from ._diagnostics import SnippetError
    from ._records import filter, gather, scatter, transform
    from ._reshaping import expand, split, take
    from ._rows import Rows, ragged
    from ._sequences import fold, transduce
else:

    def __getattr__(name: str) -> object:
        """The calls load when one is first named, so that the command and get_include do not wait for NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'warpmem' has no attribute {name!r}")
        for module in ("_device_array", "_diagnostics", "_records", "_reshaping", "_rows", "_sequences"):
            defined = vars(importlib.import_module(f".{module}", __name__))
            globals().update({each: defined[each] for each in __all__ if each in defined})
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
