"""Where the package's own files are, and NVIDIA's."""

import importlib.util
from pathlib import Path

PREFIX = Path(__file__).absolute().parent


def get_include() -> str:
    """The folder to give a compiler for `#include <warpmem/warpmem.cuh>`."""
    return str(PREFIX / "include")


def nvidia_file(name: str, wheel: str) -> Path:
    """NVIDIA's wheels share one namespace package, which may have a folder in several places."""
    spec = importlib.util.find_spec("nvidia")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder, "cu13", name)).exists():
            return path
    raise RuntimeError(f"warpmem needs {name} of CUDA 13. Run: pip install 'cuda-toolkit[{wheel}]==13.*'")


def ptxas_path() -> Path:
    return nvidia_file("bin/ptxas", "nvcc")
