"""A program written for 0.1 may rely on what a header includes, so each must still bring in what it did then."""

import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))
from includes import all_includes_of  # noqa: E402

# Each header that declared a public name, and the others of them that came with it, directly or not.
RELEASED = {
    "detail/element": "",
    "thread/span": "detail/element",
    "thread/bytes": "detail/element",
    "thread/load_store": "thread/span",
    "thread/residency": "",
    "thread/stream": "thread/load_store",
    "thread/walk": "thread/bytes thread/load_store",
    "warp/copy": "thread/load_store",
    "warp/records": "thread/load_store",
    "warp/sequences": "thread/walk",
    "block/placement": "",
    "block/table": "block/placement thread/bytes thread/span",
    "block/tile": "thread/span",
    "device/rows": "thread/span",
    "device/row_states": "device/rows",
    "device/interleave": "device/rows thread/load_store",
    "device/transform": "device/rows",
    "device/move": "device/transform",
    "device/sequences": "device/interleave device/row_states thread/walk",
    "device/pin": "device/rows thread/residency",
    "device/l2_pin": "device/rows",
    "device/table_owner": "block/table device/rows",
    "kernel": "block/table block/tile thread/residency thread/stream warp/copy warp/records warp/sequences",
    "warpmem": "kernel device/l2_pin device/move device/pin device/sequences device/table_owner",
}

# What the two umbrella headers brought in from the toolkit and the standard library.
OTHERS = {
    "kernel": "cooperative_groups.h cuda/annotated_ptr cuda/std/array cuda/std/cstddef cuda/std/cstdint cuda/std/span "
    "cuda/std/type_traits cuda/std/utility",
    "warpmem": "cuda_runtime.h cuda/std/tuple cmath cstring list map mutex thread utility vector",
}


def included_by(header):
    return {each.name for each in all_includes_of(ROOT / f"include/warpmem/{header}.cuh", [ROOT / "include"])}


class ReleasedIncludes(unittest.TestCase):
    def test_no_header_includes_less(self):
        for header, others in RELEASED.items():
            expected = {f"warpmem/{name}.cuh" for name in others.split()} | set(OTHERS.get(header, "").split())
            with self.subTest(header=header):
                self.assertEqual(expected - included_by(header), set())


if __name__ == "__main__":
    unittest.main()
