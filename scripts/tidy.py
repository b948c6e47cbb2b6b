"""Runs clang-tidy on every source in the tree: tidy.py BUILD_FOLDER [FILE...].

C++ sources take their flags from the build. Clang cannot read nvcc's, so CUDA sources get the ones below.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cuda_flags(build: Path) -> list[str]:
    match = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    toolkit = Path(match[1] if match else shutil.which("nvcc") or "nvcc").resolve().parent.parent
    toolkit = next(toolkit.glob("targets/*-linux"), toolkit) if not (toolkit / "include/cuda.h").exists() else toolkit
    folders = ["include", "examples", "tests/library", "tool/rules/examples", "tests/tool/hardware/programs"]
    return [
        *["-x", "cuda", "-std=c++17", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"],
        *["-Wno-unknown-cuda-version", "-isystem", str(toolkit / "include/cccl")],
        *[f"-I{ROOT / folder}" for folder in folders],
        *['-DWARPMEM_TOOLKIT_INCLUDE=""', "-DWARPMEM_SWEEP_FIRST=1"],
    ]


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    listed = subprocess.check_output(["git", "ls-files", "-z", "*.cu", "*.cpp"], cwd=ROOT, text=True)
    sources = sys.argv[2:] or listed.strip("\0").split("\0")
    built = {entry["file"] for entry in json.loads((build / "compile_commands.json").read_text())}
    cuda = cuda_flags(build)

    def tidy(source: str) -> bool:
        if (skip := re.search(r"// clang-tidy skips this file: (.*)", (ROOT / source).read_text())) is not None:
            print(f"{source}: skipped, {skip[1]}")
            return True
        if source == "benchmarks/images.cu" and str(ROOT / source) not in built:
            print(f"{source}: skipped, since NPP is not installed")
            return True
        if source.endswith(".cu"):
            flags = ["--", *cuda]
        elif str(ROOT / source) in built:
            flags = ["-p", str(build), "--extra-arg=-Wno-unknown-warning-option"]
        else:
            flags = ["--", "-std=c++20", f"-I{ROOT / 'tool'}"]
        run = subprocess.run(["clang-tidy-22", "--quiet", source, *flags], cwd=ROOT, capture_output=True, text=True)
        if run.returncode != 0:
            print(f"{source}:\n{run.stdout or run.stderr}", flush=True)
        return run.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return int(not all(list(pool.map(tidy, sources))))


if __name__ == "__main__":
    sys.exit(main())
