"""transform, filter, gather and scatter. A record is what an array has at one first index."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import Array, on_host
from ._call import COUNT, Call, pack_rows
from ._checks import check_indices, integers
from ._kinds import ARROW, FOREIGN
from ._program import Recipe, Scalars, snippet
from ._reshaping import valid_among
from ._types import Dtype, as_dtype, as_words, name_of

# Larger records move as rows of words, so that all their sizes share a program.
MAX_TYPED_RECORD = 64


def given_output(out: Any, count: int | None, element: Dtype | None) -> Array:
    """What is None may be anything."""
    array = Array.of(out, "out")
    array.pitch()
    if array.host is not None:
        is_read_only = array.kind is ARROW or isinstance(out, list | tuple | range) or not array.host.flags.writeable
    else:
        is_read_only = array.kind is FOREIGN and array.loan is None and out.__cuda_array_interface__["data"][1]
    if is_read_only:
        raise ValueError("out cannot be written: it is read-only, a list or a pyarrow array")
    if element is not None and array.element() != element:
        raise TypeError(f"out has records of the dtype {name_of(array.element())}, and needs {name_of(element)}")
    if count is not None and array.shape[0] != count:
        raise ValueError(f"out has {array.shape[0]} records, and needs {count}")
    return array


def finish(call: Call, target: Array, valid: Any) -> Any:
    if target.name != "out":
        target.valid = valid
        return call.result(target)
    if target.host is not None:
        target.host[...] = call.download(target)
    return target.source


def refuse_nulls(*arrays: Array) -> None:
    for each in arrays:
        if each.valid is not None:
            raise ValueError(f"{each.name} has nulls, which only a new pyarrow array could hold")


def transform(records: Any, op: str, *, dtype: Any = None, out: Any = None, **scalars: Any) -> Any:
    """Returns op's result for each record, which it gets as `value`. The results have `dtype`, or else the records'.

    `out` takes the results in place of a new array, and may be `records` itself.
    """
    given, named = Array.of(records, "records").records(), Scalars(scalars)
    element = None if dtype is None else as_dtype(dtype)
    outs = [] if out is None else [given_output(out, given.shape[0], element).records()]
    if outs:
        refuse_nulls(given)
    if element is None:
        element = (outs[0] if outs else given).element()
    types = ("Value", given.element()), ("Out", element)
    with Call("transform", given, *outs, *named.tables) as call:
        program = call.program(Recipe("transform", types, (snippet("op", "Out {}(Value value)", op),), named.types))
        target = outs[0] if outs else call.empty(given.shape[:1], element)
        call.run(program, "transform", call.span(given), call.span(target), named.packed(call.address_of))
        return finish(call, target, given.valid)


def filter(records: Any, keep: str, **scalars: Any) -> Any:
    """Returns the records for which `keep`, which gets `value`, returns true, in order. Nulls are dropped.

    It waits for the stream, to learn their number.
    """
    given, named = Array.of(records, "records").records(), Scalars(scalars)
    if given.valid is not None:
        given = on_host(given.host[given.valid], given.name, ARROW)
        given.source = records
    recipe = Recipe(
        "filter", (("Value", given.element()),), (snippet("keep", "bool {}(Value value)", keep),), named.types
    )
    with Call("filter", given, *named.tables) as call:
        program = call.program(recipe)
        kept, counter = call.empty(given.shape[:1], given.element()), call.empty((1,), COUNT)
        call.run(
            program, "filter", call.span(given), call.span(kept), call.span(counter), named.packed(call.address_of)
        )
        kept.shape = (call.read(counter, 0), *kept.shape[1:])
        return call.result(kept)


def move(call: Call, records: Array, indices: Array, target: Array) -> None:
    words, sides = as_words(records.element()), (records, target)
    if words.itemsize == 0:
        return
    as_rows = words.itemsize > MAX_TYPED_RECORD or any(each.pitch() != words.itemsize for each in sides)
    value = words.base if as_rows else words
    macros = (("MOVE", call.name), *[("AS_ROWS", 1)] * as_rows)
    program = call.program(Recipe("move", (("Value", value), ("Index", indices.dtype)), macros=macros))
    length = words.itemsize // value.itemsize
    source, out = (pack_rows(call.address_of(x), x.shape[0] * length, 0, x.shape[0], length, x.pitch()) for x in sides)
    call.run(program, "move", source, call.span(indices), out)


def gather(records: Any, indices: Any, *, out: Any = None, check: bool = True) -> Any:
    """Returns records[indices].

    A wrong index raises IndexError. With check=False the call does not wait for the stream, but a wrong index stops the
    kernel, and the process loses the GPU.
    """
    given, chosen = Array.of(records, "records"), integers(indices, "indices")
    given.pitch()
    outs = [] if out is None else [given_output(out, chosen.shape[0], given.element())]
    if outs or given.kind is not ARROW:
        refuse_nulls(given, chosen)
    if check or chosen.host is not None:
        check_indices(chosen, given.shape[0], "records")
    with Call("gather", given, chosen, *outs) as call:
        target = outs[0] if outs else call.empty(chosen.shape, given.element())
        move(call, given, chosen, target)
        return finish(call, target, valid_among(given.valid, chosen))


def scatter(records: Any, indices: Any, out: Any = None, *, check: bool = True) -> Any:
    """Sets out[indices] = records, and returns `out`, which by default starts as zeros of the records' shape.

    A repeated index leaves its record an unspecified mix of those sent there. `check` is as for `gather`.
    """
    given, chosen = Array.of(records, "records"), integers(indices, "indices")
    given.pitch()
    if chosen.shape[0] != given.shape[0]:
        raise ValueError(f"there are {given.shape[0]} records, and {chosen.shape[0]} indices")
    outs = [] if out is None else [given_output(out, None, given.element())]
    refuse_nulls(chosen, *[given] * len(outs))
    if check or chosen.host is not None:
        check_indices(chosen, (outs[0] if outs else given).shape[0], "records of out")
    with Call("scatter", given, chosen, *outs) as call:
        target = outs[0] if outs else call.zeros(chosen.shape, given.element())
        move(call, given, chosen, target)
        valid = None if given.valid is None else np.ones_like(given.valid)
        if valid is not None:
            valid[chosen.host] = given.valid
        return finish(call, target, valid)
