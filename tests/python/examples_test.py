import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from support import fnv, random_lines

EXAMPLES = Path(__file__).parents[2] / "examples/python"


def run(script, *arguments):
    result = subprocess.run([sys.executable, EXAMPLES / script, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_hash_lines_counts_a_files_lines():
    lines = Path(__file__).read_bytes().splitlines()
    assert run("hash_lines.py", __file__).startswith(f"{len(lines)} lines, with {len(set(lines))} different hashes\n")


def test_two_dask_workers_hash_a_parquet_dataset(tmp_path):
    pytest.importorskip("distributed")
    texts = [None if i % 9 == 4 else line.decode() for i, line in enumerate(random_lines(1001))]
    (tmp_path / "in").mkdir()
    for name, part in (("a", texts[:600]), ("b", texts[600:])):
        pyarrow.parquet.write_table(pa.table({"text": part}), tmp_path / f"in/{name}.parquet", row_group_size=250)
    printed = run("hash_parquet.py", tmp_path / "in", "text", tmp_path / "out", "--gpus", "0", "0")
    assert printed == "hashed 1,001 rows in 5 row groups\n"
    hashes = pyarrow.parquet.read_table(tmp_path / "out")["hash"]
    assert hashes.to_pylist() == [text and fnv(text.encode()) for text in texts]
