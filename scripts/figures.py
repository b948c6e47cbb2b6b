"""Redraws docs/headlines.svg and the tables of docs/performance.md: figures.py RESULTS.json...

The files come from `./dev bench --json`. A table follows a comment that lists its jobs: <!-- jobs: PREFIX|PREFIX -->.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"

# Each job's label, and the plain contender to show beside warpmem.
HEADLINES = {
    "transform/64": ("transform 64-byte structs", "plain"),
    "transform/50": ("transform packed 50-byte records", "plain"),
    "offset/1 from 1 to 3": ("transform unaligned bytes", "plain"),
    "gather/128": ("gather 128-byte records", "plain"),
    "palette/3": ("look up an RGB palette", "plain"),
    "fold/equal 1024": ("hash rows of 1 KiB", "byte loop"),
    "fold/text": ("hash lines of text", "byte loop"),
    "transduce/0 to 256": ("cipher rows of 0 to 256 bytes", "byte loop"),
}


@dataclass
class Result:
    unit: str
    values: dict[str, float]  # percent of the ceiling, billions of look-ups a second, or microseconds


def load(paths: list[str]) -> dict[str, Result]:
    results = {}
    for path in paths:
        run = json.loads(Path(path).read_text())
        for job in run["results"]:
            scale = {"bytes": 100 / run["ceiling_bytes_per_second"], "lookups": 1e-9}.get(job["unit"])
            values = {name: job["amount"] / s * scale if scale else s * 1e6 for name, s in job["seconds"].items()}
            results[job["job"]] = Result(job["unit"], values)
    return results


def cell(result: Result, column: str) -> str:
    digits = {"bytes": 1, "lookups": 0}.get(result.unit, 2 if max(result.values.values()) < 50 else 1)
    if (value := result.values.get(f"{column} (default)")) is not None:
        return f"**{value:.{digits}f}**"
    return f"{result.values[column]:.{digits}f}" if column in result.values else ""


def table(results: dict[str, Result], prefixes: str, old: str) -> str:
    rows = {job: result for job, result in results.items() if job.startswith(tuple(prefixes.split("|")))}
    if not rows:
        print(f"no results for {prefixes}, so that table stays")
        return old
    columns = list(dict.fromkeys(name.removesuffix(" (default)") for row in rows.values() for name in row.values))
    lines = [["Job", *columns], ["---", *["---:"] * len(columns)]]
    lines += [[job, *(cell(result, column) for column in columns)] for job, result in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def chart(results: dict[str, Result]) -> str:
    height = 44 + 40 * len(HEADLINES)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}"',
        'font-family="sans-serif" font-size="13">',
        f'<rect width="720" height="{height}" fill="white"/>',
        '<text x="250" y="20">Share of the copy ceiling: <tspan fill="#666">plain kernel</tspan>,',
        '<tspan fill="#1668b3" font-weight="bold">warpmem</tspan></text>',
        f'<path d="M650 30V{height - 6}" stroke="#bbb" stroke-dasharray="4"/>',
    ]
    for row, (job, (label, plain)) in enumerate(HEADLINES.items()):
        top = 36 + 40 * row
        parts.append(f'<text x="240" y="{top + 20}" text-anchor="end">{label}</text>')
        for y, name, colour in ((top, plain, "#aaa"), (top + 16, "warpmem", "#1668b3")):
            share = results[job].values[name]
            parts.append(f'<rect x="250" y="{y}" width="{4 * share:.0f}" height="14" fill="{colour}"/>')
            parts.append(f'<text x="{256 + 4 * share:.0f}" y="{y + 12}">{share:.0f}%</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    results = load(sys.argv[1:])
    page = DOCS / "performance.md"
    text = re.sub(
        r"(<!-- jobs: (.*) -->\n)((?:\|.*\n)*)", lambda m: m[1] + table(results, m[2], m[3]), page.read_text()
    )
    (DOCS / "headlines.svg").write_text(chart(results))
    page.write_text(text)


if __name__ == "__main__":
    main()
