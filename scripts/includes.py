"""Reads the #include lines of C++ and CUDA sources, whatever conditions they stand under."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*(<[^>\n]*>|\"[^\"\n]*\"|\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Include:
    name: str  # as written, without its quotes or brackets
    file: Path | None  # where it was found, or None for a system's or generated header


def includes_of(source: Path, folders: Sequence[Path]) -> list[Include]:
    found = []
    for written in DIRECTIVE.findall(source.read_text(errors="replace")):
        name = written.strip('<>"')
        searched = [source.parent, *folders] if written.startswith('"') else folders
        candidates = (Path(os.path.normpath(folder / name)) for folder in searched)
        found.append(Include(name, next((path for path in candidates if path.is_file()), None)))
    return found


def all_includes_of(source: Path, folders: Sequence[Path]) -> set[Include]:
    """What `source` includes, directly or through headers in `folders`."""
    seen: set[Include] = set()
    pending = [source]
    while pending:
        new = set(includes_of(pending.pop(), folders)) - seen
        seen |= new
        pending += [include.file for include in new if include.file]
    return seen
