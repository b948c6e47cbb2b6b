"""Runs each example on good and bad files: examples_test.py BIN_FOLDER [TOOL]."""

import csv
import io
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

BIN = Path(sys.argv[1])
TOOL = sys.argv[2] if len(sys.argv) > 2 else ""
LAUNCHER = Path(__file__).resolve().parents[2] / "cmake/gpu-or-emulator.sh"


def run(name, content=None, *args):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "a 'file'"
        if content is not None:
            path.write_bytes(content)
            args = (path, *args)
        command = ["sh", LAUNCHER, TOOL, "sm_90", BIN / name, *args]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def checksum(values):
    total = 0
    for value in values:
        total = (total * 31 + value) % 2**32
    return f"{len(values)} lines, checksum {total:08x}"


def png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes((x * x + 7 * y) % 256 for x in range(3 * width)) for y in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


LINES = [bytes(33 + (i * j + j) % 90 for j in range(i * i % 301)) for i in range(500)] + [b"last"]


class Examples(unittest.TestCase):
    def passes(self, result, *texts, checks=1):
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(result.stdout.count("matches the CPU"), checks)
        self.assertFalse("emulated" in result.stdout and "GB/s" in result.stdout)
        for text in texts:
            self.assertIn(text, result.stdout)

    def refuses(self, result, cause):
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr)

    def test_murmur_gives_the_published_values(self):
        text = b"test\nHello, world!\nThe quick brown fox jumps over the lazy dog\n"
        self.passes(run("hash_lines", text), "line 1: ba6bd213", "line 2: c0363e43", "line 3: 2e4ff723")

    def test_crc_matches_zlib_with_any_line_ends(self):
        expected = checksum([zlib.crc32(line) for line in LINES])
        for text in (b"\n".join(LINES), b"\r\n".join(LINES) + b"\r\n", b"\xef\xbb\xbf" + b"\r".join(LINES)):
            self.passes(run("crc_lines", text), expected)

    def test_empty_files_work(self):
        for name in ("hash_lines", "crc_lines", "csv_fields", "upper_case", "filter_signals", "dequantise"):
            self.passes(run(name, b""))

    def test_csv_counts_match_pythons(self):
        text = 'a,b,c\r\n"x,y","say ""a,b""",\r\n\r\n"two\r\nlines,",z\r\n,,,,'
        counts = [len(row) for row in csv.reader(io.StringIO(text, newline=""))]
        self.passes(run("csv_fields", text.encode("utf-8-sig")), checksum(counts))
        self.passes(run("csv_fields", b"a;b,c;d", ";"), "line 1: 3 fields")
        self.refuses(run("csv_fields", b'a\nb,"c\nd'), "line 2 is never closed")

    def test_csv_quotes_open_only_at_a_fields_start(self):
        text = 'id,item,qty\n1,5" pipe,3\n2,valve,4\n3,7" pipe,9\n4, "a,b",\n"x"y"z,1\n"""",a""b,"\n\n,"\n'
        counts = [len(row) for row in csv.reader(io.StringIO(text, newline=""))]
        self.assertEqual(counts, [3, 3, 3, 3, 4, 2, 3])
        self.passes(run("csv_fields", text.encode()), checksum(counts))
        self.passes(run("csv_fields", b'a,"b;c"d;"e;f"', ";"), "line 1: 3 fields")

    def test_mesh(self):
        faces = b"".join(struct.pack("<12fH", *range(i, i + 12), i) for i in range(333))
        mesh = b"solid".ljust(80) + struct.pack("<I", 333) + faces
        self.passes(run("move_mesh", mesh), "333 triangles")
        self.refuses(run("move_mesh", mesh[:-1]), "truncated")
        self.refuses(run("move_mesh", b"solid cube\nendsolid\n"), "ASCII")
        self.refuses(run("move_mesh", b"\0" * 9), "shorter than")

    @unittest.skipUnless((BIN / "convert_photo").exists(), "convert_photo needs stb_image")
    def test_photo(self):
        image = png(401, 37)
        self.passes(run("convert_photo", image), checks=3)
        self.passes(run("convert_photo", image, "7", "3", "391", "33"), "391 x 33", checks=3)
        self.refuses(run("convert_photo", image, "7", "3", "395", "33"), "leaves the image")
        self.refuses(run("convert_photo", image[:200]), "truncated")
        self.refuses(run("convert_photo", b"\xff\xd8\xff\xda\x00"), "truncated JPEG")

    def test_bytes(self):
        text = b"\n".join(LINES)
        self.passes(run("upper_case", text, "13"))
        self.passes(run("filter_signals", text, "101"))
        self.passes(run("dequantise", text))
        self.refuses(run("upper_case", b"abc", "4"), "past the end")
        self.refuses(run("upper_case", b"abc", "-1"), "whole number")
        self.refuses(run("hash_lines", "text".encode("utf-16")), "UTF-16")
        self.refuses(run("hash_lines", None, "no such file"), "cannot read no such file")

    def test_examples_that_take_no_file(self):
        self.passes(run("hash_lines"))
        self.passes(run("own_kernel"), checks=2)
        self.passes(run("coefficients"))
        self.passes(run("keep_in_l2"), checks=5)


if "no usable GPU" in run("upper_case", b"").stderr:
    print("skipped: there is no GPU, and the tool is not built")
    sys.exit(77)
unittest.main(argv=sys.argv[:1])
