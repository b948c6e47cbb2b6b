"""pyarrow's arrays, to and from NumPy's. Nulls travel beside the values, as a bool for each row or record."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from ._arrays import Array, on_host
from ._kinds import ARROW
from ._types import BFLOAT16, as_dtype


def chunks_of(array: Any) -> list[Any]:
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    if not all(getattr(chunk, "is_cpu", True) for chunk in chunks):
        raise ValueError("a pyarrow array must be on the CPU, and this one is on another device")
    # An empty chunk may have no buffers.
    return [chunk for chunk in chunks if len(chunk)] or [pa.array([], array.type)]


def joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def valid_of(array: Any) -> Any:
    return np.asarray(array.is_valid()) if array.null_count else None


def template_of(array: Any) -> Any:
    """An empty array, which tells a result its type and whether to be chunked."""
    return pa.chunked_array([], array.type) if isinstance(array, pa.ChunkedArray) else pa.array([], array.type)


def values_of(chunk: Any, name: str, present: Any = None) -> Any:
    """A record is 0 where it is null. Where `present` holds, and inside a record, a null is refused."""
    kind, valid = chunk.type, valid_of(chunk)
    if valid is not None and present is not None and (present & ~valid).any():
        raise ValueError(f"{name} has a null inside a row or a record. Only a whole one may be null: fill the others")
    inside = np.True_ if valid is None else valid
    if types.is_struct(kind):
        fields = {each.name: values_of(chunk.field(i), name, inside) for i, each in enumerate(kind)}
        values = np.empty(len(chunk), np.dtype([(key, x.dtype, x.shape[1:]) for key, x in fields.items()], align=True))
        for key, field in fields.items():
            values[key] = field
    elif types.is_fixed_size_list(kind):
        items = chunk.values.slice(chunk.offset * kind.list_size, len(chunk) * kind.list_size)
        flat = values_of(items, name, inside if valid is None else np.repeat(valid, kind.list_size))
        values = flat.reshape(len(chunk), kind.list_size, *flat.shape[1:])
    elif types.is_boolean(kind):
        values = chunk.fill_null(False).to_numpy(zero_copy_only=False)
    elif types.is_integer(kind) or types.is_floating(kind) or types.is_timestamp(kind) or types.is_duration(kind):
        dtype = as_dtype(pa.array([], kind).to_numpy(zero_copy_only=False).dtype)
        values = np.frombuffer(chunk.buffers()[1] or b"", dtype, len(chunk), chunk.offset * dtype.itemsize)
    else:
        raise TypeError(f"{name} has the Arrow type {kind}, which is no number, struct or fixed-size list: cast it")
    if valid is not None:
        values = values.copy()
        values[~valid] = np.zeros((), values.dtype)
    return values


def records_from(array: Any, name: str) -> Array:
    records = on_host(joined([values_of(chunk, name) for chunk in chunks_of(array)]), name, ARROW)
    records.source, records.valid = array, valid_of(array)
    return records


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def has_bytes(kind: Any) -> bool:
    tests = types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary
    return is_text(kind) or any(test(kind) for test in tests)


def is_large(kind: Any) -> bool:
    return bool(types.is_large_string(kind) or types.is_large_binary(kind) or types.is_large_list(kind))


def rows_of_chunk(chunk: Any) -> tuple[Any, Any]:
    """The values, and offsets from 0."""
    kind = chunk.type
    if not (is_large(kind) or types.is_string(kind) or types.is_binary(kind) or types.is_list(kind)):
        if not (has_bytes(kind) or types.is_fixed_size_list(kind)):
            raise TypeError(f"rows has the Arrow type {kind}, and must be strings, binary or lists: cast it")
        return rows_of_chunk(chunk.cast(pa.large_binary() if has_bytes(kind) else pa.large_list(kind.value_type)))
    dtype = np.dtype(np.int64 if is_large(kind) else np.int32)
    offsets = np.frombuffer(chunk.buffers()[1], dtype, len(chunk) + 1, chunk.offset * dtype.itemsize)
    size = len(chunk.buffers()[2] or b"") if has_bytes(kind) else len(chunk.values)
    if offsets[0] < 0 or offsets[-1] > size or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("the Arrow array is damaged: its offsets decrease, or pass the end of its values")
    first, last = int(offsets[0]), int(offsets[-1])
    if has_bytes(kind):
        return np.frombuffer(chunk.buffers()[2] or b"", np.uint8)[first:last], offsets - first
    present = np.repeat(valid_of(chunk), np.diff(offsets)) if chunk.null_count and chunk.values.null_count else np.True_
    return values_of(chunk.values.slice(first, last - first), "rows", present), offsets - first


def rows_from(array: Any) -> tuple[Any, Any, tuple[int, int], Any, Any]:
    """The arguments of Rows. Chunks are joined, so that one launch serves them all."""
    if types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    values, offsets = zip(*map(rows_of_chunk, chunks_of(array)), strict=True)
    starts = np.cumsum([0, *map(len, values)])
    if len(offsets) > 1:
        offsets = (
            *(own[:-1].astype(np.int64) + start for own, start in zip(offsets, starts, strict=False)),
            starts[-1:],
        )
    return joined(list(values)), joined(list(offsets)), (0, int(starts[-1])), valid_of(array), template_of(array)


def as_arrow(values: Any, valid: Any = None) -> Any:
    mask = None if valid is None else pa.array(~valid)
    if values.dtype == BFLOAT16 or values.dtype.kind == "c":
        raise TypeError("Arrow has no type for bfloat16 or complex numbers")
    if values.ndim > 1:
        items = as_arrow(values.reshape(len(values) * values.shape[1], *values.shape[2:]))
        return pa.FixedSizeListArray.from_arrays(items, values.shape[1], mask=mask)
    if names := values.dtype.names:
        return pa.StructArray.from_arrays([as_arrow(values[name]) for name in names], names, mask=mask)
    return pa.array(values, mask=None if valid is None else ~valid)


def chunked_like(result: Any, like: Any) -> Any:
    return pa.chunked_array([result]) if isinstance(like, pa.ChunkedArray) else result


def records_to_arrow(values: Any, valid: Any, like: Any) -> Any:
    result = as_arrow(values, valid)
    # NumPy's times have no zone.
    is_same_time = types.is_timestamp(result.type) and like is not None and types.is_timestamp(like.type)
    return chunked_like(result.cast(like.type) if is_same_time else result, like)


def rows_to_arrow(values: Any, offsets: Any, valid: Any, like: Any, wanted: Any) -> Any:
    source = wanted if wanted is not None or like is None else like.type
    large = (offsets.itemsize == 8 if source is None else is_large(source)) or offsets[-1] >= 2**31
    if values.ndim == 1 and values.dtype == np.uint8 and (source is None or has_bytes(source)):
        kind, data, children = (
            pa.large_binary() if large else pa.binary(),
            [pa.py_buffer(np.ascontiguousarray(values))],
            None,
        )
    else:
        items = as_arrow(values)
        kind, data, children = (pa.large_list if large else pa.list_)(items.type), [], [items]
    nulls = None if valid is None else pa.array(valid).buffers()[1]
    bounds = pa.py_buffer(offsets.astype(np.int64 if large else np.int32))
    result = pa.Array.from_buffers(kind, len(offsets) - 1, [nulls, bounds, *data], children=children)
    if wanted is None and children is None and source is not None and is_text(source):
        try:
            result = result.cast(pa.large_string() if large else pa.string())
        except pa.ArrowInvalid:
            raise ValueError("the rows came from strings, and are not UTF-8 now. Cast the input to binary") from None
    return chunked_like(result if wanted is None else result.cast(wanted), like)
