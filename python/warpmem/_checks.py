"""Checks of offsets and indices. A kernel would stop at a wrong one, and take the process's GPU with it."""

from __future__ import annotations

import struct

import numpy as np

from ._arrays import Array, on_host
from ._call import COUNT, Call
from ._program import Recipe
from ._types import name_of


def integers(value: object, name: str) -> Array:
    """A one-dimensional array of them."""
    array = Array.of(value, name)
    if isinstance(value, list | tuple | range) and not value:
        array = on_host(np.empty(0, np.int64), name)
    if array.dtype.kind not in "iu" or not array.dtype.isnative:
        raise TypeError(f"{name} must be integers, and has the dtype {name_of(array.dtype)}")
    if len(array.shape) != 1:
        raise ValueError(f"{name} must have one dimension, and has the shape {array.shape}")
    return array.records()


def first_wrong(numbers: Array, end: int, must_rise: bool) -> tuple[int, int] | None:
    """The position and the value of the first that is negative, not below `end`, or below the one before."""
    if numbers.shape[0] == 0:
        return None
    if (host := numbers.host) is not None:
        is_wrong = (host < 0) | (host >= end)
        if must_rise:
            is_wrong[1:] |= host[1:] < host[:-1]
        position = int(is_wrong.argmax())
        return (position, int(host[position])) if is_wrong[position] else None
    with Call("the check of " + numbers.name, numbers) as call:
        found = call.empty((1,), COUNT)
        program = call.program(Recipe("check", (("Index", numbers.dtype),)))
        call.run(program, "check", call.span(numbers), struct.pack("2Q", end, must_rise), call.span(found))
        position = call.read(found, 0)
        return None if position < 0 else (position, call.read(numbers, position))


def check_indices(indices: Array, count: int, of: str) -> None:
    if wrong := first_wrong(indices, count, must_rise=False):
        raise IndexError(f"indices[{wrong[0]}] is {wrong[1]}, which is not the index of one of the {count} {of}")


def check_offsets(offsets: Array, count: int) -> None:
    if wrong := first_wrong(offsets, count + 1, must_rise=True):
        position, value = wrong
        past = f"past the end of the {count} values"
        reason = "negative" if value < 0 else past if value > count else "below the one before"
        raise ValueError(f"offsets[{position}] is {value}, which is {reason}")
