"""Fails if an #include runs against the project's layers: check_layers.py [ROOT]."""

import sys
from fnmatch import fnmatch
from pathlib import Path

from includes import Include, includes_of

Edges = dict[str, list[str]]

# A part is a folder or a file. A file that is no part itself belongs to the folder that it is directly in, so a new
# folder has to be entered here.

# A part of the library may include itself, the parts that it lists, and whatever those may include.
LIBRARY: Edges = {
    "version.cuh": [],
    "detail/base/config.cuh": ["version.cuh"],
    "detail/element.cuh": ["detail/base/config.cuh"],
    "detail/base/": ["detail/element.cuh"],
    "detail/memory/": ["detail/base/"],
    "thread/": ["detail/memory/"],
    "detail/walk/": ["thread/"],
    "warp/": ["detail/walk/"],
    "block/placement.cuh": ["detail/base/"],
    "detail/table/": ["thread/", "block/placement.cuh"],
    "block/": ["detail/table/", "warp/"],
    "kernel.cuh": ["block/"],
    "device/rows.cuh": ["detail/table/", "detail/walk/"],
    "device/row_states.cuh": ["device/rows.cuh"],
    "device/options.cuh": ["device/rows.cuh"],
    "device/steps.cuh": ["device/rows.cuh"],
    "detail/host/": ["device/row_states.cuh", "device/options.cuh", "device/steps.cuh"],
    "detail/pin/": ["detail/host/", "block/"],
    "detail/transform/": ["detail/host/", "block/"],
    "detail/transpose/": ["detail/host/", "block/"],
    "detail/sequence/": ["detail/host/", "block/"],
    "detail/scan/": ["detail/host/"],
    "detail/copy_rows/": ["detail/scan/"],
    "detail/move/": ["detail/transform/", "detail/copy_rows/"],
    "detail/scatter/": ["detail/move/"],
    "detail/parts/": ["detail/sequence/"],
    "detail/fold/": ["detail/parts/"],
    "detail/expand/": ["detail/parts/", "detail/scan/"],
    "detail/select/": ["detail/parts/", "detail/scan/"],
    "transform.cuh": ["detail/transform/"],
    "device/": [
        "transform.cuh",
        "detail/pin/",
        "detail/transpose/",
        "detail/scatter/",
        "detail/fold/",
        "detail/expand/",
        "detail/select/",
    ],
    "warpmem.cuh": ["kernel.cuh", "device/"],
}

# A part of the tool may include itself and exactly the parts that it lists.
OBSERVER, DEVICE = "executor/observer.hpp", "executor/device.hpp"
EXECUTOR_LAYERS = ["executor/machine/", "executor/lowering/", "executor/instructions/"]
TOOL: Edges = {
    "support/": [],
    "ptx/": [],
    "sass/": ["support/", "ptx/"],
    OBSERVER: ["ptx/"],
    "executor/machine/": ["support/", "ptx/", OBSERVER],
    "executor/lowering/": ["support/", "ptx/", OBSERVER, "executor/machine/"],
    "executor/instructions/": ["support/", "ptx/", OBSERVER, "executor/machine/", "executor/lowering/"],
    DEVICE: ["support/", "ptx/", OBSERVER, *EXECUTOR_LAYERS],
    "executor/": ["support/", "ptx/", OBSERVER, *EXECUTOR_LAYERS, DEVICE],
    "model/": ["ptx/", "sass/"],
    "model/cards/": [],
    "profile/": ["support/", "ptx/", "sass/", "model/", OBSERVER],
    "hazards/": ["support/", "ptx/", OBSERVER],
    "rules/": ["model/", "profile/"],
    "rules/examples/": [],
    "render/": ["support/", "model/", "profile/", "rules/"],
    "core/": ["support/", "ptx/", "sass/", OBSERVER, DEVICE, "profile/", "hazards/"],
    "cudart/": ["support/", "core/", DEVICE],
    "driver/": ["support/", "core/", DEVICE],
    "lone/request.hpp": ["support/", "ptx/", "sass/"],
    "lone/signature.hpp": ["support/", "ptx/", "lone/request.hpp"],
    "lone/": ["support/", "ptx/", "core/", DEVICE, "lone/request.hpp", "lone/signature.hpp"],
    "cli/": ["support/", "ptx/", "sass/", "profile/", "rules/", "render/", "lone/request.hpp", "lone/signature.hpp"],
}

SOURCE_SUFFIXES = {".cuh", ".cu", ".hpp", ".cpp", ".h", ".c", ".inc"}

# The rest of the library must compile under NVRTC, which has only the toolkit's device headers.
HOST_FILES = ["warpmem.cuh", "device/*", "detail/host/*", "detail/pin/*", "detail/*/launch.cuh"]
DEVICE_HEADERS = ["cuda/*", "cooperative_groups.h", "cooperative_groups/*"]

# Plans and their tuning are pure functions and constants, which know nothing of kernels or of CUDA's calls.
PLAN_FILES = ["detail/*/plan.cuh", "detail/*/tuning.cuh"]
PLAN_INCLUDES = [
    "cuda/std/*",
    "warpmem/version.cuh",
    "warpmem/detail/base/*",
    *(f"warpmem/{pattern}" for pattern in PLAN_FILES),
]


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def with_indirect(edges: Edges) -> Edges:
    """Each part must come after those that it lists, which also rules out a cycle."""
    closed: Edges = {}
    for part, listed in edges.items():
        closed[part] = sorted({reached for each in listed for reached in (each, *closed[each])})
    return closed


def part_of(file: Path, tree: Path, edges: Edges) -> str | None:
    relative = file.relative_to(tree)
    return next((part for part in (str(relative), f"{relative.parent}/") if part in edges), None)


def edge_problem(source: Path, target: Path, tree: Path, edges: Edges) -> str | None:
    if not target.is_relative_to(tree):
        return "the library and the tool include nothing of each other, or of the rest of the project"
    part, target_part = part_of(source, tree, edges), part_of(target, tree, edges)
    if part is None or target_part in (part, *edges[part]):
        return None
    return f"{part} may not depend on {target_part or target.parent.name}"


def library_problem(name: str, include: Include) -> str | None:
    if matches(name, PLAN_FILES) and not matches(include.name, PLAN_INCLUDES):
        return "a plan may include only detail/base/, cuda/std/ and other plans"
    if include.file is None and not matches(name, HOST_FILES) and not matches(include.name, DEVICE_HEADERS):
        return "this is a host's header, or none that exists, and kernels must compile without those"
    return None


def problems(root: Path) -> list[str]:
    library, tool = root / "include/warpmem", root / "tool"
    found = []
    for tree, edges in ((library, with_indirect(LIBRARY)), (tool, TOOL)):
        for source in sorted(path for path in tree.rglob("*") if path.suffix in SOURCE_SUFFIXES):
            if part_of(source, tree, edges) is None:
                found.append(f"{source.relative_to(root)} is in no layer: enter its folder in scripts/check_layers.py")
            for include in includes_of(source, [root / "include", tool]):
                reason = edge_problem(source, include.file, tree, edges) if include.file else None
                if tree == library:
                    reason = reason or library_problem(str(source.relative_to(tree)), include)
                if reason:
                    found.append(f"{source.relative_to(root)} includes {include.name}: {reason}")
    return found


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    found = problems(root.resolve())
    for problem in found:
        print(problem)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
