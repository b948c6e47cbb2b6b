"""Finds and hashes the lines of a file, and checks some against Python: hash_lines.py FILE."""

import sys
from functools import reduce
from pathlib import Path

import numpy as np
import warpmem as wm

START, PRIME = 2166136261, 16777619
CHECKED_LINES = 1000


def main(file: Path) -> int:
    text = file.read_bytes()
    lines = wm.split(text, b"\n")
    hashes = wm.fold(lines, np.uint32(START), "return (state ^ value) * prime;", prime=np.uint32(PRIME))
    print(f"{len(lines):,} lines, with {len(np.unique(hashes)):,} different hashes")

    checked = range(0, len(lines), len(lines) // CHECKED_LINES + 1)
    for row in checked:
        line = text[lines.offsets[row] : lines.offsets[row + 1]]
        if hashes[row] != reduce(lambda state, byte: (state ^ byte) * PRIME % 2**32, line, START):
            print(f"line {row + 1} differs from Python's hash")
            return 1
    print(f"{len(checked):,} of them were checked, and match Python's")
    return 0


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
