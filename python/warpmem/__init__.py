"""Ragged rows and records on a GPU, at the speed of memory, with steps as C++ snippets. See docs/python.md."""

from ._device_array import DeviceArray
from ._diagnostics import SnippetError
from ._paths import get_include
from ._records import filter, gather, scatter, transform
from ._reshaping import expand, split, take
from ._rows import Rows, ragged
from ._sequences import fold, transduce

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
