"""Runs each example on good and bad files: examples_test.py BIN_FOLDER [TOOL]."""

import csv
import io
import itertools
import json
import os
import random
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


def run(name, content=None, *args, part_bytes=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "a 'file'"
        if content is not None:
            path.write_bytes(content)
            args = (path, *args)
        command = ["sh", LAUNCHER, TOOL, "sm_90", BIN / name, *args]
        parts = {"WARPMEM_PART_BYTES": str(part_bytes)} if part_bytes else {}
        return subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | parts)


def run_to_file(name, content, *args, part_bytes=None):
    """The result, and what it wrote to the file that is its last argument, or None."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "out"
        result = run(name, content, *args, path, part_bytes=part_bytes)
        return result, path.read_bytes() if path.exists() else None


def checksum(values):
    total = 0
    for value in values:
        total = (total * 31 + value) % 2**32
    return f"{len(values)} lines, checksum {total:08x}"


def is_utf8(content):
    return content.decode(errors="ignore").encode() == content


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

    def test_hashes_depend_on_neither_line_ends_nor_parts(self):
        lines = [b"", b"", *LINES[:30], b"x" * 2500, b"", b"end"]
        expected = run("hash_lines", b"\n".join(lines)).stdout.splitlines()[-1]
        self.assertIn(f"{len(lines)} lines", expected)
        for text in (b"\r\n".join(lines) + b"\r\n", b"\xef\xbb\xbf" + b"\r".join(lines) + b"\r"):
            for part_bytes in (None, 401):
                self.passes(run("hash_lines", text, part_bytes=part_bytes), expected)
        # The first part ends between a CR and its LF.
        self.passes(run("hash_lines", b"test\r\n" * 5, part_bytes=5), checksum([0xBA6BD213] * 5))
        self.passes(run("hash_lines", b"\xef\xbb\xbf"), "0 lines")

    def test_json_strings_read_back(self):
        lines = ['say "a\\b"', "", "\t\x01\x1f caf\u00e9", 'long "\t' * 3000, "end"]
        result, made = run_to_file("escape_json", "\r\n".join(lines).encode("utf-8-sig"), part_bytes=12)
        self.passes(result, "5 lines")
        self.assertEqual([json.loads(line) for line in made.splitlines()], lines)
        result, made = run_to_file("escape_json", "a\ncaf\u00e9\n".encode("cp1252"))
        self.refuses(result, "line 2 is not UTF-8")
        self.assertIsNone(made)

    def test_grep_keeps_lines_with_their_ends(self):
        result, made = run_to_file("grep_lines", b"aab ab\r\nba\r\n\r\naa\rb\naaab", "aab", part_bytes=16)
        self.passes(result, "2 of 6 lines")
        self.assertEqual(made, b"aab ab\r\naaab\n")
        self.refuses(run("grep_lines", b"a", "x" * 65), "1 to 64 bytes")
        with tempfile.NamedTemporaryFile() as existing:
            self.refuses(run("grep_lines", b"a", "a", existing.name), "File exists")

    def test_csv_column_matches_pythons(self):
        text = 'a;b;c\r\n"x;y";"say ""a;b""";\r\n\r\n1;"two\r\nlines;";z\r\n5" pipe;;\r;\n;last'
        expected = [row[1:2] for row in csv.reader(io.StringIO(text, newline=""), delimiter=";") if row]
        result, made = run_to_file("csv_column", text.encode("utf-8-sig"), "2", ";", part_bytes=30)
        self.passes(result, "6 records")
        self.assertEqual(list(csv.reader(io.StringIO(made.decode(), newline=""), delimiter=";")), expected)
        self.refuses(run("csv_column", b"a,b\n\nc;d\n", "2"), "record 2 ends at column 1; if the separator is not ','")
        self.refuses(run("csv_column", b'a\n"b\nc', "1"), "record 2 has a quote that is never closed")

    def test_crc_matches_zlib_with_any_line_ends(self):
        expected = checksum([zlib.crc32(line) for line in LINES])
        for text in (b"\n".join(LINES), b"\r\n".join(LINES) + b"\r\n", b"\xef\xbb\xbf" + b"\r".join(LINES)):
            self.passes(run("crc_lines", text), expected)

    def test_crc_of_a_file_matches_zlib(self):
        for size in (0, 1, 9, 4097, 300_007, 1_200_001):
            content = random.Random(size).randbytes(size)
            self.passes(run("crc_file", content), f"{size} bytes, CRC-32 {zlib.crc32(content):08x}")

    def test_utf8_of_each_line_matches_pythons(self):
        edges = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0"
        leads = b"a\x80\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xff"
        tails = [b"", b"\x80", b"\xc0", b"\xbf\x80", b"\x80a", b"\x80\x80\x80"]
        lines = [bytes([lead, second]) + tail for lead, second, tail in itertools.product(leads, edges, tails)]
        good = [line for line in lines if is_utf8(line)]
        bad = [line for line in lines if not is_utf8(line)]
        self.passes(run("check_utf8", b"\n".join(good)), f"{len(good)} of {len(good)} lines", "is valid", checks=2)
        self.passes(run("check_utf8", b"\n".join(bad)), f"\n0 of {len(bad)} lines", "file is not valid", checks=2)

    def test_utf8_of_a_long_file(self):
        lines = ["a\u00e9\u20ac\U0001f600"[i % 4 :] * (i * i % 97) + "." for i in range(900)] + ["\u20ac" * 40_001]
        for text in ("\n".join(lines).encode(), "\r\n".join(lines).encode("utf-8-sig")):
            self.passes(run("check_utf8", text), "901 of 901 lines", "the file is valid", checks=2)
            for broken in (text[:-1], text[:-70_000] + text[-69_999:]):
                self.passes(run("check_utf8", broken), "line 901 is not", "900 of 901", "file is not valid", checks=2)
        self.passes(run("check_utf8", b""), "0 of 0 lines", "the file is valid", checks=2)
        self.refuses(run("check_utf8", "text".encode("utf-16")), "UTF-16")

    def test_jagged_sums(self):
        # Quarters this small add up exactly, in any order.
        lengths = [70_001, 0, 3, *(i * i % 53 for i in range(300)), 9_999]
        rows = [[(i * 7 + r) % 41 / 4 - 3 for i in range(length)] for r, length in enumerate(lengths)]
        expected = [
            f"line 1: sum {sum(rows[0]):.9g}, running sums -3 -4.25 -3.75 -1.5 ...\n",
            "line 2: sum 0, running sums\n",
            "line 3: sum -2.25, running sums -2.5 -3.25 -2.25\n",
            f"{len(rows)} lines, {sum(lengths)} numbers",
        ]
        for separator, end, encoding in ((" ", "\n", "utf-8"), (", ", ",,\r\n", "utf-8-sig"), ("\t", "\r", "utf-8")):
            text = "".join(separator.join(map(str, row)) + end for row in rows)
            self.passes(run("jagged_sums", text.encode(encoding)), *expected)
        self.passes(run("jagged_sums", b'"0.5",+1e3\n' + b"0.1 " * 50_000), "line 1: sum 1000.5,")
        self.refuses(run("jagged_sums", b"x,y\n1,2"), "line 1: 'x' is not")
        self.refuses(run("jagged_sums", b"1\n1,5;2,5"), "line 2: '5;2' is not")
        self.refuses(run("jagged_sums", b"1 nan"), "'nan' is not a finite float")
        self.refuses(run("jagged_sums", b"1\n3e38 3e38"), "line 2 overflow")

    def test_empty_files_work(self):
        self.passes(run("jagged_sums", b""), "0 lines")
        for name in (
            "hash_lines",
            "crc_lines",
            "csv_fields",
            "escape_json",
            "upper_case",
            "filter_signals",
            "dequantise",
        ):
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
        self.passes(run("recipes"), checks=6)
        self.passes(run("keep_in_l2"), checks=5)


if "no usable GPU" in run("upper_case", b"").stderr:
    print("skipped: there is no GPU, and the tool is not built")
    sys.exit(77)
unittest.main(argv=sys.argv[:1])
