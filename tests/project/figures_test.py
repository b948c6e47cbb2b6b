"""scripts/figures.py redraws a copy of the docs from made-up results."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def job(name, shares):
    seconds = {contender: 100 / share for contender, share in shares.items()}
    return {"job": name, "amount": 1, "unit": "bytes", "seconds": seconds}


RESULTS = [
    job("shapes/fold 01: 0 to 9", {"byte loop": 10, "16-byte loop": 30, "warpmem": 90}),
    job("shapes/fold 02: 5, ascending", {"byte loop": 20, "16-byte loop": 10, "warpmem": 70}),
    job("stream/fold byte sums", {"CUB": 99, "warpmem": 98}),
    job("stream/fold CRC-32", {"nvCOMP": 25, "warpmem": 75}),
]


class Figures(unittest.TestCase):
    def test_only_tables_with_results_change(self):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            for name in ("docs", "scripts"):
                shutil.copytree(ROOT / name, root / name)
            (root / "run.json").write_text(json.dumps({"ceiling_bytes_per_second": 1, "seed": 7, "results": RESULTS}))
            subprocess.run([sys.executable, "-B", root / "scripts/figures.py", root / "run.json"], check=True)

            summary = (root / "docs/performance.md").read_text()
            self.assertIn("16 KiB | 70 | 80 | 90 | 16-byte loop | 20 |\n", summary)
            old_lines = (ROOT / "docs/performance.md").read_text().splitlines()
            self.assertIn(next(line for line in old_lines if line.startswith("| `gather`")), summary)

            sequences = (root / "docs/performance/sequences.md").read_text()
            self.assertIn("| shapes/fold | 7 | 16-byte loop | 20 | 80.0 | 70.0 | 5, ascending |\n", sequences)
            self.assertIn("| stream/fold CRC-32 |  | 25.0 | 75.0 |\n", sequences)
            for name in ("docs/performance/records.md", "docs/headlines.svg"):
                self.assertEqual((root / name).read_text(), (ROOT / name).read_text())


if __name__ == "__main__":
    unittest.main()
