"""A call's C++ source, from its types, snippets and scalars, and the loaded result."""

from __future__ import annotations

import functools
import re
import textwrap
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _driver
from ._arrays import Array, host_value
from ._compiler import Compiled, compile_program, is_emulated
from ._paths import ptxas_path
from ._types import Declarations, Dtype

SCALAR_ALIGNMENT = 16
NUMBER = np.generic, int, float, complex
LINE_END = re.compile(r"\r\n?")


class Snippet(NamedTuple):
    name: str  # the argument's
    signature: str  # of its operator(), with {} for that name
    text: str


class Recipe(NamedTuple):
    """All that a program depends on."""

    plans: str  # the file in cuda/
    types: tuple[tuple[str, Dtype | None], ...]  # None is void
    snippets: tuple[Snippet, ...] = ()
    scalars: tuple[tuple[str, Dtype, bool], ...] = ()  # a name, a type, and whether it points to a table of that
    macros: tuple[tuple[str, object], ...] = ()


@functools.cache
def snippet(name: str, signature: str, text: object) -> Snippet:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be C++ in a str, and is {type(text).__name__}")
    return Snippet(name, signature, text)


def constant(value: Any, name: str, dtype: Dtype | None = None) -> tuple[Dtype, bytes]:
    """The type and the bytes of an argument that kernels get by value."""
    if isinstance(value, np.generic) and (dtype is None or value.dtype == dtype):
        return value.dtype, value.tobytes()
    array = host_value(value, name)
    if dtype is not None:
        return dtype, np.broadcast_to(array.astype(dtype.base), dtype.shape).tobytes()
    return np.dtype((array.dtype, array.shape)), array.tobytes()


def padded(value: bytes, multiple: int = 8) -> bytes:
    return value + bytes(-len(value) % multiple)


def check_scalar_names(recipe: Recipe) -> None:
    words = {word for each in recipe.snippets for word in re.findall(r"\w+", each.text)}
    taken = {word for each in recipe.snippets for word in re.findall(r"\w+", each.signature)}
    for name, _, _ in recipe.scalars:
        if name in taken or name in dict(recipe.types):
            raise TypeError(f"the scalar {name!r} would be hidden by a name that the snippet has already")
        if name not in words:
            raise TypeError(f"unexpected keyword argument {name!r}: it is no option, and no snippet uses it")


def source_of(recipe: Recipe) -> str:
    declared = Declarations()
    lines = [f"#define WARPMEM_{name} {value}" for name, value in recipe.macros]
    lines += [f"using {name} = {'void' if dtype is None else declared.name(dtype)};" for name, dtype in recipe.types]
    members = [
        f"alignas({SCALAR_ALIGNMENT}) {declared.name(dtype)}{' const*' if is_table else ''} {name};"
        for name, dtype, is_table in recipe.scalars
    ]
    lines.append(f"struct scalars {{ {' '.join(members)} }};")
    for name, signature, text in recipe.snippets:
        declared.include_for(text)
        body = textwrap.dedent(LINE_END.sub("\n", text.removeprefix("\ufeff"))).strip("\n")
        opening = f"struct {name}_snippet : scalars {{ {signature.format('operator()')} const {{"
        lines += [opening, f'#line 1 "{name}"', body, f'#line {body.count(chr(10)) + 2} "{name}"', "}};"]
    lines += ['#line 1 "warpmem/program.cu"', f'#include "{recipe.plans}.cuh"']
    return "\n".join(['#include "prelude.cuh"', declared.text(), *lines, ""])


def load_module(compiled: Compiled) -> int:
    if not is_emulated():
        return _driver.result_of("cuModuleLoadData", compiled.cubin)
    # The tool runs PTX, and a toolkit's ptxas may be too old for this NVRTC's.
    offer = _driver.driver().warpmem_offer_source
    offer(compiled.kernels, bytes(ptxas_path()))
    try:
        return _driver.result_of("cuModuleLoadData", compiled.cubin)
    finally:
        offer(b"", b"")


class Program:
    """It stays loaded until the process ends, since a stream or a graph may still hold its kernels."""

    def __init__(self, device: _driver.Device, recipe: Recipe) -> None:
        check_scalar_names(recipe)
        compiled = compile_program(source_of(recipe), device.architecture)
        module = load_module(compiled)
        self.plans: dict[str, int] = {}
        for name in re.findall(rb"\.entry plan_(\w+)", compiled.plans):
            plan = _driver.native().warpmem_load_plan(compiled.plans, b"plan_" + name, module)
            if plan is None:
                raise RuntimeError(_driver.native().warpmem_last_error().decode())
            self.plans[name.decode()] = plan
        self.passed_trials: set[bytes] = set()


loading = threading.Lock()
load_once = functools.cache(Program)


@functools.cache
def program_for(device: _driver.Device, recipe: Recipe) -> Program:
    """The device is current. Threads that want one new program compile it once."""
    with loading:
        return load_once(device, recipe)


class Scalars:
    """A call's keyword arguments. An array among them is a table, which snippets get as a pointer."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.values: list[bytes | Array] = []
        self.tables: list[Array] = []
        self.types: tuple[tuple[str, Dtype, bool], ...] = ()
        for name, value in given.items():
            is_table = not isinstance(value, NUMBER) and getattr(value, "ndim", None) != 0
            if is_table:
                self.tables.append(Array.of(value, name).records())
            dtype, held = (self.tables[-1].element(), self.tables[-1]) if is_table else constant(value, name)
            self.values.append(held)
            self.types += ((name, dtype, is_table),)

    def packed(self, address_of: Callable[[Array], int]) -> bytes:
        """As `struct scalars`, which has a size even when it is empty."""
        struct = b""
        for each in self.values:
            struct += padded(
                np.uint64(address_of(each)).tobytes() if isinstance(each, Array) else each, SCALAR_ALIGNMENT
            )
        return struct or bytes(8)
