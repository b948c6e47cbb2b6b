"""Compiles a program with NVRTC, or finds it in the cache on disk."""

from __future__ import annotations

import ctypes
import functools
import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from . import _driver
from ._paths import PREFIX, nvidia_file

MISSING_RETURN, RETURN_WITHOUT_VALUE = 940, 117  # NVRTC's numbers for what it would only warn of
MAX_ERRORS = 3


class SnippetError(ValueError):
    """A C++ snippet does not compile."""

    __module__ = "warpmem"


class Compiled(NamedTuple):
    ptx: bytes  # for the plans
    cubin: bytes  # for the kernels


def is_emulated() -> bool:
    return hasattr(_driver.driver(), "warpmem_offer_source")


def nvrtc_path() -> Path:
    return nvidia_file("lib/libnvrtc.so.13", "nvidia-cuda-nvrtc")


@functools.cache
def nvrtc() -> ctypes.CDLL:
    # NVRTC opens this by its name alone.
    for builtins in nvrtc_path().parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(nvrtc_path()))


@functools.cache
def nvidia_headers() -> list[Path]:
    """One file of each wheel."""
    wheels = {"cccl/cuda": "cccl", "cuda_fp16.h": "runtime", "crt": "crt"}
    return [nvidia_file(f"include/{name}", f"nvidia-cuda-{wheel}") for name, wheel in wheels.items()]


def options_for(architecture: int) -> list[str]:
    folders = [PREFIX / "cuda/stand_ins", PREFIX / "cuda", PREFIX / "include", *(p.parent for p in nvidia_headers())]
    lines = ["-lineinfo"] if is_emulated() else []  # for the tool's reports
    errors = f"--diag-error={MISSING_RETURN},{RETURN_WITHOUT_VALUE}"
    return [f"-arch=sm_{architecture}", "-std=c++17", "-default-device", errors, *lines, *(f"-I{f}" for f in folders)]


def describe_errors(log: str, source: str) -> str:
    """Each error with the snippet's line that led to it, and none of the library's templates."""
    snippets = dict(re.findall(r'^#line 1 "(\w+)"\n(.*?)\n#line', source, re.MULTILINE | re.DOTALL))
    found = []
    for entry in re.split(r"^(?=\S.*\(\d+\): )", log, flags=re.MULTILINE):
        error = re.match(r"(.*)\((\d+)\): (?:catastrophic )?error[^:]*: (.*)\n.*\n( *\^)?", entry)
        if error is None:
            continue
        name, line, message, caret = error.groups()
        if name not in snippets:
            caller = re.search(rf"at line (\d+) of ({'|'.join(snippets)})$", entry, re.MULTILINE)
            (line, name), caret = caller.groups() if caller else (line, name), None
        if name not in snippets:
            found.append((True, message))
            continue
        lines = snippets[name].split("\n")
        shown = lines[min(int(line), len(lines)) - 1]
        place = f"line {line}" if int(line) <= len(lines) else "at its end"
        pointer = f"\n  {caret}" if caret and place != "at its end" else ""
        found.append((False, f"{name}, {place}: {message}\n    {shown}{pointer}"))
    in_snippets = [text for is_elsewhere, text in found if not is_elsewhere]
    if in_snippets:
        return "\n".join(list(dict.fromkeys(in_snippets))[:MAX_ERRORS])
    return "\n".join([found[0][1] if found else log, *(f"{name}:\n    {text}" for name, text in snippets.items())])


def run_nvrtc(source: str, options: list[str]) -> Compiled:
    library, program = nvrtc(), ctypes.c_void_p()

    def output(kind: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(library, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(library, f"nvrtcGet{kind}")(program, buffer)
        return buffer.raw

    library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"warpmem/program.cu", 0, None, None)
    try:
        words = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
        if library.nvrtcCompileProgram(program, len(words), words) != 0:
            raise SnippetError(describe_errors(output("ProgramLog").rstrip(b"\0").decode(errors="replace"), source))
        return Compiled(output("PTX"), output("CUBIN"))
    finally:
        library.nvrtcDestroyProgram(ctypes.byref(program))


@functools.cache
def state_of_compiler() -> str:
    """It changes when NVRTC or any header is installed again or edited."""
    own = [path for folder in ("include", "cuda") for path in sorted((PREFIX / folder).rglob("*")) if path.is_file()]
    return repr([(path.stat().st_size, path.stat().st_mtime_ns) for path in (nvrtc_path(), *nvidia_headers(), *own)])


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "warpmem")
    return Path(os.environ.get("WARPMEM_CACHE") or default)


def compile_program(source: str, architecture: int) -> Compiled:
    # Here, they stay out of the package's import time.
    import hashlib
    import tempfile
    import zipfile
    import zlib

    options = options_for(architecture)
    key = hashlib.sha256(repr((source, options, state_of_compiler())).encode()).hexdigest()
    path = cache_folder() / f"{key}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            return Compiled(*map(archive.read, Compiled._fields))
    except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        pass  # it is missing or damaged
    compiled = run_nvrtc(source, options)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Other processes see the whole file or none.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            with zipfile.ZipFile(Path(folder, path.name), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, contents in compiled._asdict().items():
                    archive.writestr(name, contents)
            Path(folder, path.name).replace(path)
    except OSError as error:
        warnings.warn(f"warpmem cannot cache kernels in {path.parent}: {error}. Set WARPMEM_CACHE.", stacklevel=1)
    return compiled
