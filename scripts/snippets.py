"""Cuts the docs' code from compiled sources. With --check it only fails if a doc is out of date.

A doc names a source and a label in a comment just before a code block: <!-- examples/x.cu label -->. The block is then
the lines of that source between its two `// [label]` comments.
"""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(<!-- (\S+\.cuh?) (\w+) -->\n```cpp\n).*?(```)", re.DOTALL)


def cut(match: re.Match[str]) -> str:
    parts = re.split(rf"^ *// \[{match[3]}\]\n", (ROOT / match[2]).read_text(), flags=re.MULTILINE)
    if len(parts) != 3:
        sys.exit(f"{match[2]} needs two lines that read // [{match[3]}]")
    return match[1] + textwrap.dedent(parts[1]) + match[4]


def main() -> None:
    for doc in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        old = doc.read_text()
        new = BLOCK.sub(cut, old)
        if new != old:
            if "--check" in sys.argv:
                sys.exit(f"the code in {doc.name} is out of date: run scripts/snippets.py")
            doc.write_text(new)


if __name__ == "__main__":
    main()
