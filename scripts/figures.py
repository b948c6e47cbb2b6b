"""Redraws docs/headlines.svg and the tables of the performance pages: figures.py RESULTS.json...

The files come from `./dev bench --json`. A table follows a comment that says what it holds:

    <!-- jobs: PREFIX|PREFIX -->      each job whose name starts with a prefix
    <!-- spread: PREFIX|PREFIX -->    for each prefix, the mean and the worst of its jobs
    <!-- summary -->                  the rows of SUMMARY
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

DOCS = Path(__file__).resolve().parent.parent / "docs"
TABLE = re.compile(r"(<!-- (jobs|spread|summary):? ?(.*?) -->\n)((?:\|.*\n)*)")

# Each row's label, and the prefixes of its jobs.
SUMMARY = {
    "`transform` records of 1 to 256 bytes, at any offset": "transform/|offset/",
    "`gather` records of 12 to 512 bytes at random": "gather/",
    "`scatter` them": "scatter/",
    "`fold` and `transduce` 50 drawn columns, with rows of up to 16 KiB": "shapes/",
    "The same on lines of real text": "fold/text|transduce/text",
    "Steps that do more: word-wise and 64-bit hashes, a 4 KiB table": "steps/",
    "Sums of rows of any length, by `combining`": "sums/fold",
    "Running sums of them": "sums/transduce",
    "CRC-32 of one row of 1 GiB": "stream/fold CRC-32",
    "`finite` machines of 8 and 16 states, on short rows and on one row": "finite/",
    "Escape rows of any length, by `measure` and `expand`": "escape/",
    "Take rows, at random or in order": "take/",
    "`split` into lines, by a byte": "split/by a byte",
    "`filter` records of 4 to 256 bytes": "filter/",
    "`transpose` elements of 1 to 16 bytes": "transpose/",
}
PEERS = ["plain", "byte loop", "16-byte loop", "CUB", "Thrust", "nvCOMP", "tiled"]

# Each job's label, and the plain contender to show beside warpmem. A name also covers "NAME ...", by their mean.
HEADLINES = {
    "transform/64": ("transform 64-byte structs", "plain"),
    "transform/50": ("transform packed 50-byte records", "plain"),
    "offset/1 from 1 to 3": ("transform unaligned bytes", "plain"),
    "gather/128": ("gather 128-byte records", "plain"),
    "palette/3": ("look up an RGB palette", "plain"),
    "fold/equal 1024": ("hash rows of 1 KiB", "byte loop"),
    "shapes/fold": ("hash uneven rows of up to 16 KiB", "byte loop"),
    "fold/text": ("hash lines of text", "byte loop"),
    "transduce/0 to 256": ("cipher rows of 0 to 256 bytes", "byte loop"),
}


@dataclass
class Result:
    unit: str
    values: dict[str, float]  # percent of the ceiling, billions of look-ups a second, or microseconds
    seed: int | None


def load(paths: list[str]) -> dict[str, Result]:
    results = {}
    for path in paths:
        run = json.loads(Path(path).read_text())
        for job in run["results"]:
            scale = {"bytes": 100 / run["ceiling_bytes_per_second"], "lookups": 1e-9}.get(job["unit"])
            values = {name: job["amount"] / s * scale if scale else s * 1e6 for name, s in job["seconds"].items()}
            results[job["job"]] = Result(job["unit"], values, run.get("seed"))
    return results


def cell(result: Result, column: str) -> str:
    digits = {"bytes": 1, "lookups": 0}.get(result.unit, 2 if max(result.values.values()) < 50 else 1)
    if (value := result.values.get(f"{column} (default)")) is not None:
        return f"**{value:.{digits}f}**"
    return f"{result.values[column]:.{digits}f}" if column in result.values else ""


def select(results: dict[str, Result], prefixes: str) -> dict[str, Result]:
    return {job: result for job, result in results.items() if job.startswith(tuple(prefixes.split("|")))}


def markdown(lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def jobs_table(results: dict[str, Result], prefixes: str) -> str:
    rows = select(results, prefixes)
    columns = list(dict.fromkeys(name.removesuffix(" (default)") for row in rows.values() for name in row.values))
    if "warpmem" in columns:  # a peer that only some jobs have still goes before it
        columns.sort(key=lambda name: name not in PEERS)
    lines = [["Job", *columns], ["---", *["---:"] * len(columns)]]
    return markdown(lines + [[job, *(cell(result, column) for column in columns)] for job, result in rows.items()])


def fastest_peer(rows: dict[str, Result]) -> list[str]:
    """The name and mean of the fastest peer that ran in all of these jobs."""
    peers = [name for name in PEERS if all(name in row.values for row in rows.values())]
    means = {name: mean(row.values[name] for row in rows.values()) for name in peers}
    best = max(peers, key=lambda name: means[name], default=None)
    return [best, f"{means[best]:.0f}"] if best else ["", ""]


def spread_table(results: dict[str, Result], prefixes: str) -> str:
    lines = [["Jobs", "Seed", "Peer", "Its mean", "warpmem's mean", "Worst", "The worst shape"]]
    lines.append(["---", "---:", "---", "---:", "---:", "---:", "---"])
    for prefix in prefixes.split("|"):
        if rows := select(results, prefix):
            shares = {job: row.values["warpmem"] for job, row in rows.items()}
            worst = min(shares, key=lambda job: shares[job])
            figures = [f"{mean(shares.values()):.1f}", f"{shares[worst]:.1f}"]
            lines.append([prefix, str(rows[worst].seed), *fastest_peer(rows), *figures, worst.partition(": ")[2]])
    return markdown(lines)


def summary_table(results: dict[str, Result], old: str) -> str:
    text = markdown([["Job", "Worst", "Mean", "Best", "Peer", "Its mean"], ["---", *["---:"] * 3, "---", "---:"]])
    for label, prefixes in SUMMARY.items():
        if rows := select(results, prefixes):
            shares = [row.values["warpmem"] for row in rows.values()]
            figures = [f"{share:.0f}" for share in (min(shares), mean(shares), max(shares))]
            text += markdown([[label, *figures, *fastest_peer(rows)]])
        else:
            print(f"no results for {prefixes}, so that row of the summary stays")
            kept = (line for line in old.splitlines(keepends=True) if line.startswith(f"| {label} |"))
            text += next(kept, markdown([[label, "", "not measured", "", "", ""]]))
    return text


def redraw(results: dict[str, Result], kind: str, prefixes: str, old: str) -> str:
    if kind == "summary":
        return summary_table(results, old)
    if not select(results, prefixes):
        print(f"no results for {prefixes}, so that table stays")
        return old
    return jobs_table(results, prefixes) if kind == "jobs" else spread_table(results, prefixes)


def headline_shares(results: dict[str, Result], name: str, contender: str) -> list[float]:
    rows = (row for job, row in results.items() if job == name or job.startswith(f"{name} "))
    return [row.values[contender] for row in rows if contender in row.values]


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
            share = mean(headline_shares(results, job, name))
            parts.append(f'<rect x="250" y="{y}" width="{4 * share:.0f}" height="14" fill="{colour}"/>')
            parts.append(f'<text x="{256 + 4 * share:.0f}" y="{y + 12}">{share:.0f}%</text>')
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    results = load(sys.argv[1:])
    for page in [DOCS / "performance.md", *sorted(DOCS.glob("performance/*.md"))]:
        page.write_text(TABLE.sub(lambda m: m[1] + redraw(results, m[2], m[3], m[4]), page.read_text()))
    if missing := [job for job, (_, plain) in HEADLINES.items() if not headline_shares(results, job, plain)]:
        print(f"no results with peers for {', '.join(missing)}, so the chart stays")
    else:
        (DOCS / "headlines.svg").write_text(chart(results))


if __name__ == "__main__":
    main()
