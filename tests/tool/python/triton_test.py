import csv

import pytest

from tool import SCRIPTS, place_of, source_line, warpmem, with_report

CORRECT = ["scale", "softmax", "column", "product"]


def test_a_missing_mask_faults_at_its_line():
    result = warpmem("run", "use_triton.py", "--", "scale", "overrun", "softmax")
    assert (result.returncode, result.stdout) == (121, "scale\n")
    assert "out-of-bounds read" in result.stderr
    assert source_line("tiles.py", "no mask") in result.stderr


def test_check_on_sm_80_finds_only_the_race(tmp_path):
    result, report = with_report(tmp_path, "check", "--arch", "sm_80", "python", "use_triton.py", *CORRECT, "race")
    assert (result.returncode, result.stdout.split()) == (121, [*CORRECT, "race"]), result.stderr
    (hazard,) = report["hazards"]
    assert {(each["file"], each["line"]) for each in hazard["places"]} == {place_of("tiles.py", "race")}
    assert "tl.debug_barrier()" in result.stderr and "__syncthreads" not in result.stderr


def test_explain_on_sm_90_gives_the_scripts_lines(tmp_path):
    result, report = with_report(tmp_path, "explain", "use_triton.py", "--", *CORRECT)
    assert (result.returncode, result.stdout.split()) == (0, CORRECT), result.stderr
    scale, softmax, column, _ = report["launches"]
    assert scale["totals"]["global_load_sectors"] == 64 * 100 * 4 // 32
    assert scale["estimated_totals"] == []
    # tl.max is Triton's own Python, inlined.
    shared = {(each["file"], each["line"]) for each in softmax["accesses"] if each["space"] == "shared"}
    assert place_of("tiles.py", "reduction") in shared
    assert column["totals"]["global_load_sectors"] == 64
    assert place_of("tiles.py", "strided") in {(each["file"], each["line"]) for each in report["findings"]}


def test_explain_counts_as_nsight_compute_did(tmp_path):
    result, report = with_report(tmp_path, "explain", "counted.py")
    assert result.returncode == 0, result.stderr
    with open(SCRIPTS / "../../explain/counters/triton.csv") as file:
        recorded = list(csv.DictReader(file))
    for launch, row in zip(report["launches"], recorded, strict=True):
        assert launch["kernel"] == row.pop("kernel")
        assert launch["totals"] == pytest.approx({name: int(count) for name, count in row.items()}, rel=0.02)


def test_a_fault_fails_its_test_and_the_others_run():
    result = warpmem("run", "pytest", "-q", "-p", "no:cacheprovider", "suite.py")
    assert result.returncode == 1
    assert "2 failed, 2 passed" in result.stdout
    assert "FAILED suite.py::test_overrun" in result.stdout
    assert "FAILED suite.py::test_swallowed_overrun" in result.stdout
    assert source_line("tiles.py", "no mask") in result.stdout
