"""split, take and expand, which make rows. Each waits for its stream, to learn the size of its result."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _kinds
from ._arrays import Array
from ._call import COUNT, Call
from ._checks import check_indices, integers
from ._program import Recipe
from ._rows import GivenRows, Rows, new_rows
from ._steps import Step
from ._types import as_dtype, as_words, name_of

# split first makes room for rows of this many bytes, and runs again if there are more.
GUESSED_ROW_BYTES, SPARE_ROWS = 32, 1024


def separator_as(values: Array, separator: Any) -> Any:
    if isinstance(separator, bytes):
        if len(separator) != 1 or values.element().itemsize != 1:
            raise ValueError(
                f"the separator {separator!r} must be one element of the dtype {name_of(values.element())}. "
                'b"\\n" also ends lines that have CRLF, and a step with states= can match several bytes'
            )
        return np.frombuffer(separator, values.dtype)[0]
    if np.ndim(separator) != 0 or len(values.shape) != 1 or np.asarray(separator).astype(values.dtype) != separator:
        raise ValueError(f"the separator {separator!r} is no value of the dtype {name_of(values.element())}")
    return values.dtype.type(separator)


def split(values: Any, is_end: Any, *, states: int | None = None, init: Any = 0, **scalars: Any) -> Rows:
    """Returns rows of the same values. Each keeps the value that ends it, and a tail is a last row.

    `is_end` is a separator such as b"\\n", or a snippet that gets `value` and returns whether the row ends there.
    With `states`, the snippet also gets `state`, which starts as `init` and which it may change.
    """
    held = Array.of(values, "values").records()
    if held.valid is not None:
        raise ValueError("values has nulls, which split cannot place in a row")
    if not isinstance(is_end, str):
        is_end, scalars = "return value == separator;", {**scalars, "separator": separator_as(held, is_end)}
    elif "return" not in is_end:
        raise TypeError(f"is_end is the str {is_end!r}, and so is taken as C++. Give a separator as bytes")
    walk = Step(f"bool {{}}({'' if states is None else 'State& state, '}Value value)", is_end, init, scalars)
    walk.allow_cuts(held.element(), states)
    with Call("split", held, *walk.scalars.tables) as call:
        program, named = walk.load(call, "split", ("Value", held.element()))
        counter, room = call.empty((1,), COUNT), min(held.size // GUESSED_ROW_BYTES + SPARE_ROWS, held.shape[0])
        while True:
            offsets = call.empty((room + 1,), COUNT)
            call.run(program, "split", call.span(held), call.span(offsets), call.span(counter), walk.init, named)
            if (count := call.read(counter, 0)) <= room:
                break
            room = count
        offsets.shape = (count + 1,)
        if call.lead.kind in (_kinds.NUMPY, _kinds.ARROW):
            return Rows(held.host, call.download(offsets), (0, held.shape[0]))
        return Rows(values, call.result(offsets), (0, held.shape[0]))


def valid_among(valid: Any, indices: Array) -> Any:
    """Which of the chosen records are not null, or None if all."""
    if valid is None:
        return indices.valid
    return valid[indices.host] if indices.valid is None else valid[indices.host] & indices.valid


def take(rows: Any, indices: Any, *, check: bool = True) -> Rows:
    """Returns rows[indices[0]], rows[indices[1]] and so on, back to back.

    A wrong index raises IndexError. With check=False it stops the kernel, and the process loses the GPU.
    """
    given, chosen = GivenRows.of(rows), integers(indices, "indices")
    if given.valid is not None and chosen.host is None:
        raise ValueError("rows has nulls, which a result on the indices' device cannot hold")
    if check or chosen.host is not None:
        check_indices(chosen, given.count, "rows")
    with Call("take", *given.arrays, chosen) as call:
        program = call.program(
            Recipe("take", (("Value", as_words(given.element)), given.types[1], ("Index", chosen.dtype)))
        )
        source, offsets = given.parameter(call) + call.span(chosen), call.empty((chosen.shape[0] + 1,), COUNT)
        call.run(program, "measure", source, call.span(offsets))
        out = call.empty((call.read(offsets, chosen.shape[0]),), given.element)
        call.run(program, "write", source, call.span(out), call.span(offsets))
        like = given.like if call.lead.host is not None else None
        return new_rows(call, out, offsets, out.shape[0], valid_among(given.valid, chosen), like)


def expand(
    rows: Any,
    init: Any,
    step: str,
    *,
    finish: str | None = None,
    dtype: Any = None,
    states: int | None = None,
    **scalars: Any,
) -> Rows:
    """Returns rows of what `step` puts. It gets `state`, which it may change, and `value`, and calls put(x) at will.

    `finish` gets `state` and `put` at the end of each row. The outputs have `dtype`, or else the values'.
    The snippets run twice, first to measure, and must put the same number of outputs both times.
    """
    given = GivenRows.of(rows)
    walk = Step("template <class Put> void {}(State& state, Value value, Put put)", step, init, scalars)
    walk.allow_cuts(given.element, states)
    if finish is not None:
        walk.add("finish", "template <class Put> void {}(State& state, Put put)", finish)
    element = given.element if dtype is None else as_dtype(dtype)
    with Call("expand", *given.arrays, *walk.scalars.tables) as call:
        program, named = walk.load(call, "expand", *given.types, ("Out", element))
        source, offsets = given.parameter(call), call.empty((given.count + 1,), COUNT)
        call.run(program, "measure", source, call.span(offsets), walk.init, named)
        out = call.empty((call.read(offsets, given.count),), element)
        call.run(program, "write", source, call.span(out), call.span(offsets), walk.init, named)
        return new_rows(call, out, offsets, out.shape[0], given.valid, given.like)
