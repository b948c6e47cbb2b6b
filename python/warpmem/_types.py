"""NumPy's dtypes, which describe every element here, and their C++ types."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

Dtype = np.dtype[Any]

# NumPy has no such type, so this struct stands for it.
BFLOAT16 = np.dtype([("__nv_bfloat16", np.uint16)])
NUMBERS = {
    np.dtype(np.bool_): "bool",
    **{np.dtype(f"{sign}int{bits}"): f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    np.dtype(np.float16): "__half",
    np.dtype(np.float32): "float",
    np.dtype(np.float64): "double",
    np.dtype(np.complex64): "cuda::std::complex<float>",
    np.dtype(np.complex128): "cuda::std::complex<double>",
    BFLOAT16: "__nv_bfloat16",
}
HEADERS = {"half": "cuda_fp16.h", "bfloat16": "cuda_bf16.h", "complex": "cuda/std/complex"}
# The words of C++ that people use as the names of columns. Such a field gets a trailing underscore.
KEYWORDS = set(
    "auto bool break case char class const default delete do double export float for friend int long namespace new "
    "operator private protected public register return short signed static switch template this union void".split()
)


def as_dtype(value: Any) -> Dtype:
    """Also takes PyTorch's dtypes, and (dtype, k) for a row of k."""
    if isinstance(value, tuple) and len(value) == 2:
        return np.dtype((as_dtype(value[0]), value[1]))
    name = str(value).removeprefix("torch.") if type(value).__module__ == "torch" else None
    if name == "bfloat16":
        return BFLOAT16
    try:
        dtype: Dtype = np.dtype(name or value)
    except TypeError:
        raise TypeError(f"warpmem does not know the dtype {value!r}") from None
    return BFLOAT16 if dtype.kind == "V" and dtype.name == "bfloat16" else dtype


def name_of(dtype: Dtype) -> str:
    return "bfloat16" if dtype == BFLOAT16 else str(dtype)


def fields_of(dtype: Dtype) -> list[tuple[int, str, Dtype]]:
    """Each field's offset, name and dtype, in the order of memory."""
    return sorted((dtype.fields[name][1], name, dtype[name]) for name in dtype.names or () if dtype.fields)


def as_plain(dtype: Dtype) -> Dtype:
    """Times are their counts, and fixed strings their characters."""
    if dtype.kind in "Mm":
        return np.dtype(dtype.byteorder + "i8")
    if dtype.kind == "U":
        return np.dtype((dtype.byteorder + "u4", (dtype.itemsize // 4,)))
    is_bytes = dtype.kind == "S" or (dtype.kind == "V" and dtype.names is None and dtype.subdtype is None)
    return np.dtype((np.uint8, (dtype.itemsize,))) if is_bytes else dtype


@functools.cache
def alignment_of(dtype: Dtype) -> int:
    """In C++. A struct whose fields are not all aligned is packed."""
    dtype = as_plain(dtype)
    if dtype.subdtype is not None:
        return alignment_of(dtype.base)
    if dtype.names is None:
        return dtype.itemsize
    widest = max((alignment_of(field) for _, _, field in fields_of(dtype)), default=1)
    is_aligned = all(offset % alignment_of(field) == 0 for offset, _, field in fields_of(dtype))
    return widest if is_aligned and dtype.itemsize % widest == 0 else 1


@functools.cache
def as_words(dtype: Dtype) -> Dtype:
    """The same size and alignment, for calls that only move bytes. Dtypes that are alike so share their kernels."""
    width = min(alignment_of(dtype), 8)
    word = np.dtype(f"u{width}")
    return word if dtype.itemsize == width else np.dtype((word, (dtype.itemsize // width,)))


class Declarations:
    """The C++ for some dtypes. Equal dtypes are one type."""

    def __init__(self) -> None:
        self.headers: set[str] = set()
        self.structs: dict[Dtype, tuple[str, str]] = {}

    def text(self) -> str:
        includes = [f"#include <{header}>" for header in sorted(self.headers)]
        return "\n".join([*includes, *(text for _, text in self.structs.values())])

    def include_for(self, code: str) -> None:
        self.headers.update(header for word, header in HEADERS.items() if word in code)

    def name(self, dtype: Dtype) -> str:
        dtype = as_plain(dtype)
        if dtype.itemsize == 0:
            raise TypeError(f"the dtype {dtype} has no bytes")
        if dtype in NUMBERS:
            self.include_for(NUMBERS[dtype])
            return NUMBERS[dtype]
        if dtype.subdtype is not None:
            inner = np.dtype((dtype.base, dtype.shape[1:]))
            return f"Vector<{self.name(inner)}, {dtype.shape[0]}>"
        if dtype.names is None:
            reason = "is not in this machine's byte order" if not dtype.isnative else "has no C++ type on a GPU"
            raise TypeError(f"the dtype {dtype} {reason}: convert it with astype")
        if dtype not in self.structs:
            members = self.members(dtype)
            name = f"Record{len(self.structs) + 1}"
            text = f"#pragma pack(push, {alignment_of(dtype)})\nstruct {name} {{ {members} }};\n#pragma pack(pop)"
            self.structs[dtype] = name, text
        return self.structs[dtype][0]

    def members(self, dtype: Dtype) -> str:
        """Padding that C++ would add is left to it, so that braces can list the fields."""
        members, end, packing = [], 0, alignment_of(dtype)

        def pad(start: int, alignment: int) -> None:
            if start != end + -end % min(alignment, packing):
                members.append(f"char padding_at_{end}[{start - end}];")

        for offset, name, field in fields_of(dtype):
            if not (name.isascii() and name.isidentifier()):
                raise TypeError(f"the field {name!r} of the dtype is not a name in C++")
            if offset < end:
                raise TypeError(f"the field {name!r} of the dtype overlaps another")
            pad(offset, alignment_of(field))
            members.append(f"{self.name(field)} {name}{'_' if name in KEYWORDS else ''};")
            end = offset + field.itemsize
        pad(dtype.itemsize, packing)
        return " ".join(members)
