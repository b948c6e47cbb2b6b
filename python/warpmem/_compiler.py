"""Compiles a program with NVRTC and ptxas, or finds it in the cache on disk."""

from __future__ import annotations

import collections
import ctypes
import functools
import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from . import _driver
from ._diagnostics import SnippetError, describe_errors
from ._paths import PREFIX, nvidia_file, ptxas_path

MISSING_RETURN, RETURN_WITHOUT_VALUE = 940, 117  # NVRTC's numbers for what it would only warn of
SPLIT = "--split-compile=4"  # each thread takes a kernel


class Compiled(NamedTuple):
    plans: bytes  # PTX
    kernels: bytes  # PTX
    cubin: bytes


def is_emulated() -> bool:
    return hasattr(_driver.driver(), "warpmem_offer_source")


def nvrtc_path() -> Path:
    return nvidia_file("lib/libnvrtc.so.13", "nvrtc")


@functools.cache
def nvrtc() -> ctypes.CDLL:
    # NVRTC opens this by its name alone.
    for builtins in nvrtc_path().parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(nvrtc_path()))


@functools.cache
def nvidia_headers() -> list[Path]:
    """One file of each wheel."""
    wheels = {"cccl/cuda": "cccl", "cuda_fp16.h": "cudart", "crt": "crt"}
    return [nvidia_file(f"include/{name}", wheel) for name, wheel in wheels.items()]


def options_for(architecture: int) -> list[str]:
    folders = [PREFIX / "cuda/stand_ins", PREFIX / "cuda", PREFIX / "include", *(p.parent for p in nvidia_headers())]
    lines = ["-lineinfo"] if is_emulated() else []  # for the tool's reports
    errors = f"--diag-error={MISSING_RETURN},{RETURN_WITHOUT_VALUE}"
    return [
        f"-arch=compute_{architecture}",
        "-std=c++17",
        "-default-device",
        SPLIT,
        errors,
        *lines,
        *(f"-I{f}" for f in folders),
    ]


def run_nvrtc(source: str, options: list[str]) -> bytes:
    library, program = nvrtc(), ctypes.c_void_p()

    def output(kind: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(library, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(library, f"nvrtcGet{kind}")(program, buffer)
        return buffer.value

    library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"warpmem/program.cu", 0, None, None)
    try:
        words = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
        if library.nvrtcCompileProgram(program, len(words), words) != 0:
            raise SnippetError(describe_errors(output("ProgramLog").decode(errors="replace"), source))
        return output("PTX")
    finally:
        library.nvrtcDestroyProgram(ctypes.byref(program))


def without_unused_variables(ptx: bytes) -> bytes:
    """NVRTC emits each of libcu++'s thousands of constants, once it takes host code for the device's."""
    uses = collections.Counter(re.findall(rb"_Z[\w$]+", ptx))
    return re.sub(rb"\n\.global [^=\n]* (_Z[\w$]+).*", lambda line: line[0] if uses[line[1]] > 1 else b"", ptx)


def without_plans(ptx: bytes) -> bytes:
    """ptxas gives a kernel more registers if any code takes its address, as a plan does."""
    ptx = re.sub(rb"\n\.visible \.entry plan_.*?\n}\n", b"\n", ptx, flags=re.DOTALL)
    for kernel in set(re.findall(rb"\.entry ([\w$]+)", ptx)):
        ptx = re.sub(rb", %s(?=[,;])" % re.escape(kernel), b", 0", ptx)  # in a function that a plan called
    return ptx


def run_ptxas(ptx: bytes, architecture: int) -> bytes:
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "program.ptx"), Path(folder, "program.cubin")
        source.write_bytes(ptx)
        options = [f"-arch=sm_{architecture}", SPLIT]
        ran = subprocess.run([ptxas_path(), *options, source, "-o", cubin], capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            raise SnippetError(f"ptxas refused the kernels: {ran.stderr.replace(f'{folder}/', '').strip()}")
        return cubin.read_bytes()


@functools.cache
def state_of_compiler() -> str:
    """It changes when a compiler or any header is installed again or edited."""
    own = [path for folder in ("include", "cuda") for path in sorted((PREFIX / folder).rglob("*")) if path.is_file()]
    return repr(
        [
            (path.stat().st_size, path.stat().st_mtime_ns)
            for path in (nvrtc_path(), ptxas_path(), *nvidia_headers(), *own)
        ]
    )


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
    plans = without_unused_variables(run_nvrtc(source, options))
    kernels = without_plans(plans)
    compiled = Compiled(plans, kernels, run_ptxas(kernels, architecture))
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
