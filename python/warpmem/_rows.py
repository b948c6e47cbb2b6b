"""Rows, as users hold them and as a call takes them."""

from __future__ import annotations

import functools
import math
import sys
from typing import Any

import numpy as np

from . import _kinds
from ._arrays import Array, on_host
from ._call import Call, pack_rows
from ._checks import check_offsets, integers
from ._types import Dtype, name_of


class Rows:
    """Row r is values[offsets[r] : offsets[r + 1]]. `ragged`, `split`, `take` and `expand` make these."""

    __module__ = "warpmem"

    def __init__(self, values: Any, offsets: Any, extent: tuple[int, int], valid: Any = None, like: Any = None) -> None:
        """Not for users: nothing is checked. `extent` is the first and the last offset, and `like` an Arrow array."""
        if isinstance(offsets, np.ndarray):
            offsets.flags.writeable = False
        self._values, self._offsets, self._extent, self._valid, self._like = values, offsets, extent, valid, like
        self._described: GivenRows | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self._values, self._offsets, self._extent, self._valid, self._like)

    @property
    def values(self) -> Any:
        """The elements of all rows."""
        return self._values

    @property
    def offsets(self) -> Any:
        """One more than there are rows. They have been checked, so do not change them."""
        return self._offsets

    def __len__(self) -> int:
        return Array.of(self._offsets, "offsets").shape[0] - 1

    def __repr__(self) -> str:
        element = name_of(Array.of(self._values, "values").element())
        return f"<warpmem.Rows: {len(self)} rows of {self._extent[1] - self._extent[0]} {element} in all>"

    def to_arrow(self, type: Any = None) -> Any:
        """A pyarrow array, with any nulls. Unless `type` is given, bytes are binary, or strings if they came so."""
        from ._arrow import rows_to_arrow

        values, offsets = (on_host_again(Array.of(each, "rows")) for each in (self._values, self._offsets))
        return rows_to_arrow(values, offsets, self._valid, self._like, type)


def on_host_again(array: Array) -> Any:
    if array.host is not None:
        return array.host
    with Call("to_arrow", array) as call:
        return call.download(array)


def ragged(values: Any, offsets: Any) -> Rows:
    """Rows in Arrow's layout. The offsets are checked now, which waits for their stream, and not in later calls."""
    held, bounds = Array.of(values, "values").records(), integers(offsets, "offsets")
    if held.valid is not None or bounds.valid is not None:
        raise ValueError("values and offsets cannot have nulls. For null rows, pass a pyarrow list array as the rows")
    if bounds.shape[0] == 0:
        raise ValueError("offsets is empty, and must have one more entry than there are rows")
    check_offsets(bounds, held.shape[0])
    if bounds.host is not None:
        # A copy cannot change after its check.
        offsets = bounds.host.astype(bounds.dtype if bounds.dtype == np.int32 else np.int64)
        extent = int(offsets[0]), int(offsets[-1])
        if held.host is None:
            with Call("ragged", held, bounds) as call:
                offsets = call.result(call.copy_of(offsets))
    elif bounds.dtype.itemsize < 4:
        raise TypeError(f"offsets must have 32 or 64 bits, and has the dtype {bounds.dtype}")
    else:
        with Call("ragged", bounds, held) as call:
            extent = call.read(bounds, 0), call.read(bounds, bounds.shape[0] - 1)
    return Rows(held.host if held.kind in (_kinds.NUMPY, _kinds.ARROW) else values, offsets, extent)


class GivenRows:
    """The `rows` of a call: Rows, a pyarrow array of strings or lists, or an array with a row for each first index."""

    def __init__(self, given: Any) -> None:
        arrow = sys.modules.get("pyarrow")
        if arrow and isinstance(given, arrow.Array | arrow.ChunkedArray):
            from ._arrow import rows_from

            given = Rows(*rows_from(given))
        self.offsets: Array | None = None
        self.valid = self.like = None
        if isinstance(given, Rows):
            self.take_ragged(given)
            return
        self.values = Array.of(given, "rows")
        if len(self.values.shape) < 2:
            raise ValueError(
                f"rows has the shape {self.values.shape}. Give two dimensions, wm.split(values, ...) or "
                "wm.ragged(values, offsets). One row of everything is wm.ragged(values, [0, len(values)])"
            )
        self.count, self.element, self.covers_values = self.values.shape[0], self.values.element(2), True
        self.arrays: tuple[Array, ...] = (self.values,)

    @staticmethod
    def of(given: Any) -> GivenRows:
        """Rows on a device are described once, which spares later calls a tenth of their time on the host."""
        if not isinstance(given, Rows):
            return GivenRows(given)
        known = given._described
        if known and known.offsets and known.values.is_unmoved() and known.offsets.is_unmoved():
            return known
        described = GivenRows(given)
        if all(each.host is None for each in described.arrays):
            given._described = described
        return described

    def take_ragged(self, rows: Rows) -> None:
        self.valid, self.like = rows._valid, rows._like
        self.values, self.offsets = Array.of(rows._values, "values"), Array.of(rows._offsets, "offsets")
        if self.values.shape[0] < rows._extent[1] or self.offsets.shape[0] == 0:
            raise ValueError("the values or the offsets have shrunk since the rows were made")
        if self.like is not None or self.valid is not None:
            self.values = on_host(rows._values, "rows", _kinds.ARROW)
            self.values.source, self.values.valid = self.like, self.valid
        self.count, self.element = self.offsets.shape[0] - 1, self.values.element()
        self.covers_values = rows._extent == (0, self.values.shape[0])
        self.arrays = self.values, self.offsets

    @functools.cached_property
    def types(self) -> tuple[tuple[str, Dtype | None], ...]:
        return ("Value", self.element), ("Offset", self.offsets.dtype if self.offsets else None)

    @property
    def outer(self) -> tuple[int, ...]:
        """The shape of an array that is indexed like the values."""
        return self.values.shape[: 1 if self.offsets else 2]

    def parameter(self, call: Call) -> bytes:
        values = call.address_of(self.values), math.prod(self.outer)
        if self.offsets:
            return pack_rows(*values, call.address_of(self.offsets), self.count, 0, 0)
        return pack_rows(*values, 0, self.count, self.values.shape[1], self.values.pitch())


def new_rows(call: Call, values: Array, offsets: Array, total: int, valid: Any = None, like: Any = None) -> Rows:
    """From a call's results. Arrow's are held as NumPy arrays."""
    finish = call.download if call.lead.kind is _kinds.ARROW else call.result
    return Rows(finish(values), finish(offsets), (0, total), valid, like)
