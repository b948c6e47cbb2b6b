"""Fails if an #include points against the project's layers."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder may include itself and those before it.
LAYERS = {
    "include/warpmem": ["detail", "thread", "warp", "block", "device"],
    "tool": ["support", "ptx", "sass", "executor", "model", "profile", "rules", "render", "core", "cudart", "cli"],
}
# These depend on nothing, and serve several modules.
SHARED = {"cli/process.hpp", "runtime/protocol.hpp"}


def problem(tree: str, folder: str, included: str) -> str | None:
    layers = LAYERS[tree]
    if tree == "tool":
        if included.startswith("warpmem/"):
            return "the tool never includes the library"
    elif included.startswith("warpmem/"):
        included = included.removeprefix("warpmem/")
    elif folder != "device" and not included.startswith(("cuda/", "cooperative_groups")):
        return "only device/ may include host headers"
    target = included.split("/")[0]
    if target in layers[layers.index(folder) + 1 :] and included not in SHARED:
        return f"{folder}/ may not depend on {target}/"
    if tree != "tool" and target in LAYERS["tool"]:
        return "the library never includes the tool"
    return None


def main() -> int:
    failed = False
    for tree, layers in LAYERS.items():
        for folder in layers:
            for path in sorted((ROOT / tree / folder).glob("*.[ch]*")):
                for included in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
                    if reason := problem(tree, folder, included):
                        print(f"{path.relative_to(ROOT)} includes {included}: {reason}")
                        failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
