"""Holds `warpmem explain`'s predictions against a GPU's record. docs/prediction.md has the results.

accuracy.py record BIN CARD      on a GPU with ncu: measures everything into the folder CARD, beside this file
accuracy.py times BIN CARD SET   SET is fitted or held_out
accuracy.py verdicts BIN CARD    whether a small run warns exactly where the fix gains 1.5 times
accuracy.py residency BIN CARD   whether each hint that gains or loses over 5% is predicted to

BIN is the build's bin folder, after `./dev build`.
"""

import csv
import io
import json
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SETS = ["fitted", "held_out"]
PAIRS = ["thresholds", "advice"]
METRICS = {"nanoseconds": "gpu__time_duration.sum", "read": "dram__bytes_read.sum", "written": "dram__bytes_write.sum"}
LEAST_NANOSECONDS, LEAST_BYTES = 20_000, 8 << 20
WARNING_SPEEDUP, LEAST_EFFECT = 1.5, 0.05


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def names_in(output: str) -> list[str]:
    return [line.removeprefix("launched: ") for line in output.splitlines() if line.startswith("launched: ")]


def explain(programs: Path, card: str, *arguments: str | Path) -> tuple[str, Json]:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        command = [programs / "warpmem", "explain", "--gpu", card, "--json", report.name, *arguments]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            sys.exit(ran.stderr)
        return ran.stdout, json.loads(Path(report.name).read_text())


def record(programs: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in SETS:
        options = "--clock-control none --cache-control all --csv --page raw --print-units base".split()
        output = output_of("ncu", *options, "--metrics", ",".join(METRICS.values()), programs / f"explain_{name}")
        table = "\n".join(line for line in output.splitlines() if line.startswith('"'))
        rows = [row for row in list(csv.DictReader(io.StringIO(table)))[1:] if "prepare" not in row["Kernel Name"]]
        with (folder / f"{name}.csv").open("w") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["launch", *METRICS])
            for launch, row in zip(names_in(output), rows, strict=True):
                writer.writerow([launch, *(row[metric].replace(",", "") for metric in METRICS.values())])
    for name in PAIRS:
        (folder / f"{name}.txt").write_text(output_of(programs / f"explain_{name}"))
    output_of(programs / "warpmem_bench", "--json", folder / "residency.json", "residency/")


def times(programs: Path, folder: Path, name: str) -> None:
    output, report = explain(programs, folder.name, "--cold", programs / f"explain_{name}")
    predictions = [each["predicted"] for each in report["launches"] if "prepare" not in each["kernel"]]
    with (folder / f"{name}.csv").open() as file:
        recorded = {row["launch"]: row for row in csv.DictReader(file)}
    time_errors, byte_errors = [], []
    print(f"{'launch':32}{'us':>8}{'error':>7}{'MiB read':>10}{'error':>7}  limit")
    for launch, predicted in zip(names_in(output), predictions, strict=True):
        nanoseconds, read = float(recorded[launch]["nanoseconds"]), float(recorded[launch]["read"])
        time_error = 1000 * predicted["microseconds"] / nanoseconds - 1
        byte_error = predicted["dram_read_bytes"] / read - 1
        if nanoseconds >= LEAST_NANOSECONDS:
            time_errors.append(abs(time_error))
        if nanoseconds >= LEAST_NANOSECONDS and read > LEAST_BYTES:
            byte_errors.append(abs(byte_error))
        figures = f"{nanoseconds / 1000:8.1f}{time_error:+7.0%}{read / 2**20:10.1f}{byte_error:+7.0%}"
        print(f"{launch:32}{figures}  {predicted['limit']}")
    close_times, close_bytes = sum(e <= 0.25 for e in time_errors), sum(e <= 0.1 for e in byte_errors)
    print(f"time: median error {statistics.median(time_errors):.1%}, {close_times} of {len(time_errors)} within 25%")
    print(f"bytes read: {close_bytes} of {len(byte_errors)} within 10%")


def verdicts(programs: Path, folder: Path) -> None:
    pairs = [(name, *line) for name in PAIRS for line in enumerate((folder / f"{name}.txt").read_text().splitlines())]

    def judge(pair: tuple[str, int, str]) -> tuple[float, float, bool]:
        name, number, line = pair
        findings = explain(programs, folder.name, programs / f"explain_{name}", "--", str(number))[1]["findings"]
        predicted = max((each["full_gpu_speedup"] for each in findings), default=1.0)
        warns = any(each["severity"] == "warning" for each in findings)
        return float(line.split()[-1].removesuffix("x")), predicted, warns

    with ThreadPoolExecutor(cpu_count()) as pool:
        judged = list(pool.map(judge, pairs))
    for (_, _, line), (measured, predicted, warns) in zip(pairs, judged, strict=True):
        verdict = "" if warns == (measured >= WARNING_SPEEDUP) else "false warning" if warns else "missed"
        print(f"{line}  predicted {predicted:6.2f}x  {verdict}")
    for title, gains in (("1.5 times or more", True), ("less", False)):
        chosen = [warns for measured, _, warns in judged if (measured >= WARNING_SPEEDUP) == gains]
        print(f"{sum(chosen)} warnings on the {len(chosen)} kernels whose fix gains {title}")


def residency(programs: Path, folder: Path) -> None:
    jobs = [
        job for job in json.loads((folder / "residency.json").read_text())["results"] if "no hint" in job["seconds"]
    ]

    def predict(job: Json) -> list[float]:
        sums: list[float] = []
        for launch in explain(programs, folder.name, programs / "warpmem_bench", "--", job["job"])[1]["launches"]:
            if "next_recipe" in launch["kernel"]:
                sums.append(0)
            elif sums:
                sums[-1] += launch["predicted"]["microseconds"]
        return sums

    signs = []
    with ThreadPoolExecutor(max((cpu_count() or 1) // 2, 1)) as pool:
        for job, predicted in zip(jobs, pool.map(predict, jobs), strict=True):
            for (recipe, seconds), microseconds in zip(job["seconds"].items(), predicted, strict=True):
                effect, expected = seconds / job["seconds"]["no hint"] - 1, microseconds / predicted[0] - 1
                # "one transform" is another algorithm, and no hint.
                if abs(effect) > LEAST_EFFECT and recipe != "one transform":
                    signs.append(effect * expected > 0)
                    verdict = "" if signs[-1] else "wrong"
                    print(
                        f"{job['job']:32}{recipe:20}{effect:+7.1%}  predicted {expected:+7.1%}  {verdict}", flush=True
                    )
    print(f"{sum(signs)} of {len(signs)} have the right sign")


def main() -> None:
    match sys.argv[1:]:
        case ["times", programs, card, name] if name in SETS:
            times(Path(programs), Path(__file__).with_name(card), name)
        case [("record" | "verdicts" | "residency") as command, programs, card]:
            run = {"record": record, "verdicts": verdicts, "residency": residency}[command]
            run(Path(programs), Path(__file__).with_name(card))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
