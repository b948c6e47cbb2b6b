"""scripts/tidy.py must not let its records or its precompiled headers hide a finding."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = '#include "outer.hpp"\nint main() { return blank("x"); }\n'
GOOD = "#include <string>\ninline bool blank(const std::string& text) { return text.empty(); }\n"
BAD = GOOD.replace("text.empty()", "text.size() == 0")


class Tidy(unittest.TestCase):
    def test_a_change_in_a_nested_header_is_checked(self):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            shutil.copytree(ROOT / "scripts", root / "scripts")
            shutil.copy(ROOT / ".clang-tidy", root)
            (root / "tool").mkdir()
            (root / "compile_commands.json").write_text("[]")
            (root / "tool/main.cpp").write_text(SOURCE)
            (root / "tool/outer.hpp").write_text('#include "inner.hpp"\n')

            def tidy(header, status, *texts):
                (root / "tool/inner.hpp").write_text(header)
                command = [sys.executable, "-B", root / "scripts/tidy.py", root, "tool/main.cpp"]
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                self.assertEqual(result.returncode, status, result.stdout + result.stderr)
                for text in texts:
                    self.assertIn(text, result.stdout)

            tidy(GOOD, 0, "checking 1 of 1")
            tidy(GOOD, 0, "checking 0 of 1")
            for _ in range(2):
                tidy(BAD, 1, "inner.hpp", "readability-container-size-empty")


if __name__ == "__main__":
    if not (shutil.which("clang-tidy-22") and shutil.which("clang++-22")):
        print("skipped: this needs clang-tidy-22 and clang-22, which ./dev lint installs")
        sys.exit(77)
    unittest.main()
