"""Each mistake raises an exception that names it, and the GPU works afterwards."""

import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import warpmem as wm
from support import FNV, FNV_START, OnDevice, fnv

BYTES, POINTS = np.arange(100, dtype=np.uint8), np.ones((10, 3), np.float32)
MOVE = "value.x += dt; value[2] *= 2; return value;"


def move(points, **more):
    return wm.transform(points, MOVE, dt=np.float32(1), **more)


def overlapping():
    points = OnDevice(POINTS, shape=(9, 3))
    return move(points, out=OnDevice(POINTS, shape=(9, 3), data=(points.address + 28, False)))


class OnMetal:
    __dlpack__ = None

    def __dlpack_device__(self):
        return 8, 0


MISTAKES = [
    (lambda: wm.ragged(BYTES, [0, 9, 8]), ValueError, r"offsets\[2\] is 8, which is below the one before"),
    (lambda: wm.ragged(BYTES, [-1, 9]), ValueError, r"offsets\[0\] is -1, which is negative"),
    (lambda: wm.ragged(BYTES, OnDevice([0, 101, 100])), ValueError, r"offsets\[1\] is 101, .* end of the 100 values"),
    (lambda: wm.ragged(BYTES, OnDevice([*[5] * 9001, 4])), ValueError, r"offsets\[9001\] is 4, which is below"),
    (lambda: wm.ragged(BYTES, [0.0, 9.0]), TypeError, "offsets must be integers, and has the dtype float64"),
    (lambda: wm.ragged(BYTES, []), ValueError, "offsets is empty"),
    (lambda: wm.gather(POINTS, OnDevice([3, -1])), IndexError, r"indices\[1\] is -1"),
    (lambda: wm.scatter(POINTS[:2], OnDevice([3, 10]), POINTS), IndexError, r"indices\[1\] is 10, .* the 10 records"),
    (lambda: wm.take(POINTS, [10], check=False), IndexError, "one of the 10 rows"),
    (lambda: wm.scatter(POINTS, [1]), ValueError, "10 records, and 1 indices"),
    (lambda: move(OnDevice(POINTS, shape=(5, 3), strides=(24, 4))), ValueError, r"strides of \(24, 4\) bytes"),
    (lambda: move(OnDevice(POINTS, shift=2)), ValueError, "records is misaligned: its dtype float32"),
    (lambda: move(OnDevice(POINTS, data=(POINTS.ctypes.data, False))), ValueError, "on no CUDA device"),
    (lambda: move(OnMetal()), ValueError, "on a device of DLPack's type 8"),
    (overlapping, ValueError, "out overlaps an input"),
    (lambda: move(POINTS, out=POINTS[1:]), ValueError, "out has 9 records, and needs 10"),
    (lambda: move(POINTS, out=OnDevice(POINTS, data=(OnDevice(POINTS).address, True))), ValueError, "read-only"),
    (lambda: move(POINTS.astype(">f4")), TypeError, "the dtype >f4 is not in this machine's byte order"),
    (lambda: move(np.array([None])), TypeError, "the dtype object"),
    (lambda: move(POINTS, dtpye=np.float32(0)), TypeError, "unexpected keyword argument 'dtpye'"),
    (lambda: wm.fold(BYTES, 0, FNV), ValueError, r"rows has the shape \(100,\)"),
    (lambda: wm.fold(pa.array([1]), 0, FNV), TypeError, "the Arrow type int64"),
    (lambda: wm.fold(POINTS, 0, FNV, states=2), TypeError, "states needs elements of one byte"),
    (lambda: wm.fold(POINTS, 0, FNV, value=2), TypeError, "the scalar 'value' would be hidden"),
    (lambda: wm.split("text", b"\n"), TypeError, "is str: encode it"),
    (lambda: wm.split(b"text", "\n"), TypeError, "Give a separator as bytes"),
    (lambda: wm.split(b"text", b"\r\n"), ValueError, "must be one element"),
]


@pytest.mark.parametrize("mistake, kind, words", MISTAKES, ids=[words for _, _, words in MISTAKES])
def test_a_mistake_is_named(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()
    assert wm.fold(wm.ragged(BYTES, [0, 100]), FNV_START, FNV).tolist() == [fnv(BYTES)]


def test_an_error_in_a_snippet_shows_its_line_and_no_more():
    with pytest.raises(wm.SnippetError) as raised:
        wm.transform(POINTS, "\r\n    if (value.x < 0)\r\n      value.y = velocity;\r\n    return value;")
    assert str(raised.value).split("\n") == [
        'op, line 2: identifier "velocity" is undefined',
        "      value.y = velocity;",
        "                ^",
    ]
    with pytest.raises(wm.SnippetError, match="^op, at its end: missing return statement.*\n    value.x = 1;$"):
        wm.transform(POINTS, "value.x = 1;")


def python(script, **variables):
    environment = {name: value for name, value in {**os.environ, **variables}.items() if value}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


def test_the_cache_spares_nvrtc_and_survives_damage(tmp_path):
    script = """import warpmem as wm
print(wm.transform([1, 2], "return 3 * value;"), "libnvrtc" in open("/proc/self/maps").read())"""
    assert python(script, WARPMEM_CACHE=str(tmp_path)).stdout == "[3 6] True\n"
    assert python(script, WARPMEM_CACHE=str(tmp_path)).stdout == "[3 6] False\n"
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-999])
    assert python(script, WARPMEM_CACHE=str(tmp_path)).stdout == "[3 6] True\n"


def test_with_no_gpu_the_error_names_warpmem_run():
    result = python(
        "import warpmem as wm; wm.split(b'a', b'a')", LD_PRELOAD="", WARPMEM_EMULATED="", CUDA_VISIBLE_DEVICES="-1"
    )
    assert "warpmem found no GPU" in result.stderr and "warpmem run script.py" in result.stderr
