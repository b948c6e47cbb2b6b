"""Runs clang-tidy on every source in the tree, or on some: tidy.py BUILD_FOLDER [FILE...].

A source that passed is not checked again until it, a header of the project that it includes, its flags or the checks
change. The records of that are in BUILD_FOLDER/tidy.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from includes import all_includes_of, includes_of

ROOT = Path(__file__).resolve().parent.parent
CLANG, CLANG_TIDY = "clang++-22", "clang-tidy-22"

# Parsing other projects' headers is most of the work, so those that many sources include are precompiled, without the
# bodies of their functions. Reading such a preamble takes time too, so a source gets only the groups that it needs.
STANDARD_HEADERS = "algorithm chrono filesystem fstream functional map memory sstream string vector"
HEADER_GROUPS = {
    "fmt/format.h": "fmt/format.h",
    "gtest/gtest.h": "gtest/gtest.h",
    "cuda/std/span": "cooperative_groups.h cuda/annotated_ptr cuda/std/array cuda/std/span cuda/std/tuple",
}


@dataclass(frozen=True)
class Preamble:
    language: tuple[str, ...]  # the flags that it must share with its sources
    headers: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    source: str
    flags: tuple[str, ...]
    preamble: Preamble | None
    record: Path  # exists if the source has passed as it is


def cuda_flags(source: str, build: Path) -> tuple[list[str], list[str]]:
    """The language's flags and the project's. Clang cannot read those that the build gives to nvcc."""
    match = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    toolkit = Path(match[1] if match else shutil.which("nvcc") or "nvcc").resolve().parent.parent
    toolkit = next(toolkit.glob("targets/*-linux"), toolkit) if not (toolkit / "include/cuda.h").exists() else toolkit
    language = ["-xcuda", "-std=c++17", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"]
    language += ["-Wno-unknown-cuda-version", f"-isystem{toolkit / 'include/cccl'}"]
    folders = ["include", "examples", "tool/rules/examples"]
    folders += ["benchmarks"] if source.startswith("benchmarks/") else ["tests/library", "tests/tool/hardware/programs"]
    macros = ['-DWARPMEM_TOOLKIT_INCLUDE=""', "-DWARPMEM_SWEEP_FIRST=1"]
    return language, [*(f"-I{ROOT / folder}" for folder in folders), *macros]


def cpp_flags(command: list[str]) -> tuple[list[str], list[str]]:
    """The same, from the build's command. GCC's precompiled headers and options mean nothing to Clang."""
    language = ["-xc++", "-std=c++20", *(word for word in command if word.startswith("-m"))]
    return language, [word for word in command if word.startswith(("-D", "-I", "-isystem"))]


def build_commands(build: Path) -> dict[Path, list[str]]:
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        joined = [include.file for include in includes_of(file, []) if include.file] if "Unity" in file.parts else []
        for source in (file, *joined):
            commands[source] = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
    return commands


def reason_to_skip(source: str, commands: dict[Path, list[str]]) -> str | None:
    if source == "benchmarks/images.cu" and ROOT / source not in commands:
        return "NPP is not installed"
    stated = re.search(r"// clang-tidy skips this file: (.*)", (ROOT / source).read_text())
    return stated[1] if stated else None


def plan(source: str, build: Path, commands: dict[Path, list[str]], checks: bytes) -> Job:
    is_cuda = source.endswith(".cu")
    command = commands.get(ROOT / source, [f"-I{ROOT / 'tool'}"])
    language, project = cuda_flags(source, build) if is_cuda else cpp_flags(command)
    includes = all_includes_of(ROOT / source, [Path(flag[2:]) for flag in project if flag.startswith("-I")])

    names = {include.name for include in includes}
    groups = [group for header, group in HEADER_GROUPS.items() if header in names]
    headers = " ".join([STANDARD_HEADERS, *groups]).split()
    preamble = Preamble(tuple(language), tuple(headers)) if groups or not is_cuda else None

    digest = hashlib.sha256(checks + repr((source, language, project)).encode())
    for file in sorted({ROOT / source, *(include.file for include in includes if include.file)}):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return Job(source, (*language, *project), preamble, build / "tidy" / digest.hexdigest())


def precompile(preamble: Preamble, folder: Path) -> Path:
    header = Path(tempfile.mkdtemp(dir=folder)) / "preamble.h"
    compiled = header.with_suffix(".pch")
    # One that the default paths do not have, as in a conda environment, is left for the source to include.
    header.write_text("".join(f"#if __has_include(<{h}>)\n#include <{h}>\n#endif\n" for h in preamble.headers))
    frontend = [f"-Xclang={flag}" for flag in ("-emit-pch", "-skip-function-bodies", "-o", compiled)]
    flags = [*preamble.language, "-fsyntax-only", "-fpch-instantiate-templates", *frontend]
    subprocess.run([CLANG, *flags, header], check=True)
    return compiled


def passes(job: Job, compiled: dict[Preamble, Path]) -> bool:
    preamble = ["-include-pch", str(compiled[job.preamble])] if job.preamble else []
    command = [CLANG_TIDY, "--quiet", job.source, "--", *job.flags, *preamble]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        job.record.touch()
    else:
        print(f"{job.source}:\n{run.stdout or run.stderr}", flush=True)
    return run.returncode == 0


def all_sources() -> list[str]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.cu", "*.cpp"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [name for name in listed if (ROOT / name).is_file()]


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    commands = build_commands(build)
    (build / "tidy").mkdir(exist_ok=True)
    checks = subprocess.check_output([CLANG_TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()

    jobs = []
    for source in sys.argv[2:] or all_sources():
        if reason := reason_to_skip(source, commands):
            print(f"{source}: skipped, since {reason}")
        else:
            jobs.append(plan(source, build, commands, checks))
    changed = [job for job in jobs if not job.record.exists()]
    print(f"checking {len(changed)} of {len(jobs)} sources; any others have passed as they are", flush=True)

    preambles = list({job.preamble for job in changed if job.preamble})
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = dict(zip(preambles, pool.map(lambda each: precompile(each, Path(folder)), preambles), strict=True))
        results = list(pool.map(lambda job: passes(job, compiled), changed))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
