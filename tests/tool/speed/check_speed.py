"""Measures `warpmem check` against `warpmem run` and its targets: check_speed.py WARPMEM PROGRAM."""

import subprocess
import sys
from typing import NamedTuple

ROUNDS = 3
MAX_SLOWDOWN = 4
MAX_GROWTH = 13  # for ten times the threads
MEMORY_FACTOR, MEMORY_ALLOWANCE = 10, 200e6

WORKLOADS = {"product": 384, "streaming": 40_000_000, "shared-histogram": 10_000_000, "global-histogram": 10_000_000}
SCALED = {"streaming": 1_000_000, "tickets": 100_000}


class Result(NamedTuple):
    milliseconds: float
    allocated: float
    peak: float


def measure(command: str, name: str, size: int, flags: list[str]) -> Result:
    words = [sys.argv[1], command, *flags, sys.argv[2], "--", name, str(size)]
    return Result(*map(float, subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.split()))


def report(what: str, figure: float, target: float) -> bool:
    print(f"{what:<84} {figure:7.2f} (target: at most {target:g}){'' if figure <= target else ' MISSED'}", flush=True)
    return figure <= target


def report_memory(name: str, checked: Result) -> bool:
    limit = MEMORY_FACTOR * checked.allocated + MEMORY_ALLOWANCE
    return report(f"{name}: peak MB, with {checked.allocated / 1e6:.0f} MB allocated", checked.peak / 1e6, limit // 1e6)


def main() -> int:
    met = []
    for name, size in WORKLOADS.items():
        for cores, flags in (("one thread", ["--threads", "1"]), ("all cores", [])):
            # In turns, so that a busy spell of the host does not fall on one of them alone.
            rounds = [[measure(command, name, size, flags) for command in ("run", "check")] for _ in range(ROUNDS)]
            plain, checked = (min(results) for results in zip(*rounds, strict=True))
            times = f"run {plain.milliseconds:.0f} ms, check {checked.milliseconds:.0f} ms"
            met.append(
                report(f"{name} {size}, {cores}: {times}", checked.milliseconds / plain.milliseconds, MAX_SLOWDOWN)
            )
        met.append(report_memory(name, checked))
    for name, size in SCALED.items():
        small, large = (measure("check", name, each, ["--threads", "1"]) for each in (size, 10 * size))
        times = f"{small.milliseconds:.0f} ms, then {large.milliseconds:.0f} ms"
        met.append(
            report(
                f"{name}, {size} threads and ten times that: {times}",
                large.milliseconds / small.milliseconds,
                MAX_GROWTH,
            )
        )
        met.append(report_memory(name, large))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
