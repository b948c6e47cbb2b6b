"""Plants includes in a small tree, and checks that scripts/check_layers.py refuses exactly the bad ones."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_layers.py"
LIBRARY = "include/warpmem/"
HEADERS = [
    *(LIBRARY + name for name in ("thread/a.cuh", "warp/a.cuh", "block/a.cuh", "device/a.cuh", "device/rows.cuh")),
    *(LIBRARY + f"detail/{name}/a.cuh" for name in ("base", "host", "sequence", "transform")),
    LIBRARY + "warpmem.cuh",
    *(f"tool/{name}/a.hpp" for name in ("ptx", "cli", "core", "render", "rules", "profile")),
    *(f"tool/executor/{name}.hpp" for name in ("observer", "device", "machine/a", "instructions/a")),
    "examples/support/a.hpp",
]


def check(source, line):
    with tempfile.TemporaryDirectory() as root:
        for name in (*HEADERS, source):
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#pragma once\n{line if name == source else ''}\n")
        return subprocess.run([sys.executable, "-B", SCRIPT, root], capture_output=True, text=True, check=False)


class Layers(unittest.TestCase):
    def test_allowed_includes_pass(self):
        for source, line in [
            (LIBRARY + "warp/b.cuh", "#include <warpmem/detail/base/a.cuh>"),
            (LIBRARY + "warp/b.cuh", "#include <cuda/std/span>"),
            (LIBRARY + "detail/sequence/launch.cuh", "#include <vector>"),
            (LIBRARY + "detail/sequence/plan.cuh", "#include <warpmem/detail/base/a.cuh>"),
            (LIBRARY + "detail/host/b.cuh", "#include <warpmem/device/rows.cuh>"),
            (LIBRARY + "thread/b.cuh", "// #include <warpmem/warp/a.cuh>"),
            ("tool/profile/b.cpp", '#include "executor/observer.hpp"'),
            ("tool/executor/instructions/b.cpp", '#include "executor/machine/a.hpp"'),
        ]:
            with self.subTest(source=source, line=line):
                result = check(source, line)
                self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_bad_includes_are_named(self):
        for source, line, reason in [
            (LIBRARY + "thread/b.cuh", "#include <warpmem/warp/a.cuh>", "thread/ may not depend on warp/"),
            (LIBRARY + "thread/b.cuh", "  #  include<warpmem/warp/a.cuh>", "thread/ may not depend on warp/"),
            (LIBRARY + "thread/b.cuh", '#include "../block/a.cuh"', "thread/ may not depend on block/"),
            (LIBRARY + "thread/b.cuh", "#include <warpmem/warpmem.cuh>", "may not depend on warpmem.cuh"),
            (LIBRARY + "kernel.cuh", "#include <warpmem/device/a.cuh>", "kernel.cuh may not depend on device/"),
            (LIBRARY + "detail/host/b.cuh", "#include <warpmem/device/a.cuh>", "may not depend on device/"),
            (LIBRARY + "detail/sequence/b.cuh", "#include <warpmem/detail/transform/a.cuh>", "detail/transform/"),
            (LIBRARY + "detail/sequence/b.cuh", "#include <vector>", "a host's header"),
            (LIBRARY + "detail/sequence/plan.cuh", "#include <warpmem/detail/host/a.cuh>", "a plan may include only"),
            (LIBRARY + "detail/sequence/tuning.cuh", "#include <cuda_runtime.h>", "a plan may include only"),
            (LIBRARY + "device/b.cuh", '#include "ptx/a.hpp"', "nothing of each other"),
            (LIBRARY + "detail/new/b.cuh", "", "is in no layer"),
            ("tool/cli/b.cpp", "#include <warpmem/thread/a.cuh>", "nothing of each other"),
            ("tool/cli/b.cpp", '#include "../../examples/support/a.hpp"', "nothing of each other"),
            ("tool/ptx/b.cpp", '#include "cli/a.hpp"', "ptx/ may not depend on cli/"),
            ("tool/ptx/b.cpp", "#include <core/a.hpp>", "ptx/ may not depend on core/"),
            ("tool/core/b.cpp", '#include "render/a.hpp"', "core/ may not depend on render/"),
            ("tool/profile/b.cpp", '#include "executor/machine/a.hpp"', "may not depend on executor/machine/"),
            ("tool/executor/instructions/b.cpp", '#include "cli/a.hpp"', "may not depend on cli/"),
            ("tool/executor/machine/b.cpp", '#include "executor/instructions/a.hpp"', "executor/instructions/"),
            ("tool/rules/deeper/b.cpp", "", "is in no layer"),
        ]:
            with self.subTest(source=source, line=line):
                result = check(source, line)
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertIn(source, result.stdout)
                self.assertIn(reason, result.stdout)


if __name__ == "__main__":
    unittest.main()
