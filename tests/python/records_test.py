import numpy as np
import pytest
import warpmem as wm
from support import OnDevice, OnlyDLPack

COUNT = 3001
POINTS = np.random.default_rng(4).integers(-999, 999, (COUNT, 3)).astype(np.float32)
ORDER = np.random.default_rng(5).permutation(COUNT)
MOVE = "value.x += dt; value[2] *= 2; return value;"
FIELDS = [("tag", "u1"), ("mass", "f8"), ("at", "f2", (2, 3)), ("link", [("to", "i4"), ("new", "?")])]
SPARSE = {"names": ["mass", "tag"], "formats": ["f8", "u1"], "offsets": [16, 3], "itemsize": 40}


def moved(dt):
    return (POINTS + np.float32([dt, 0, 0])) * np.float32([1, 1, 2])


def test_transform_takes_scalars_without_compiling_again(monkeypatch):
    np.testing.assert_array_equal(wm.transform(POINTS, MOVE, dt=np.float32(0.5)), moved(0.5))
    monkeypatch.setattr("warpmem._program.compile_program", None)
    np.testing.assert_array_equal(wm.transform(POINTS[::-1], MOVE, dt=np.float32(3)), moved(3)[::-1])


def test_transform_in_place_and_through_dlpack():
    points = OnDevice(POINTS, shift=4)
    assert wm.transform(points, MOVE, out=points, dt=np.float32(1)) is points
    np.testing.assert_array_equal(points.copy_to_host(), moved(1))
    lent = OnlyDLPack(wm.transform(OnDevice(POINTS), MOVE, dt=np.float32(1)))
    np.testing.assert_array_equal(wm.transform(lent, MOVE, dt=np.float32(2)).copy_to_host(), moved(3) * [1, 1, 2])


@pytest.mark.parametrize("dtype", [np.dtype(FIELDS), np.dtype(FIELDS, align=True), np.dtype(SPARSE)])
def test_structs_have_numpys_layout(dtype):
    records = np.zeros(COUNT, dtype)
    records["tag"], records["mass"] = ORDER % 251, POINTS[:, 0]
    op, expected = "value.mass += value.tag; return value;", records["mass"] + records["tag"]
    if "at" in dtype.names:
        records["at"][:, 1, 2], records["link"]["to"] = POINTS[:, 1], ORDER
        op, expected = "value.mass += float(value.at[1].z) + value.link.to; " + op, expected + POINTS[:, 1] + ORDER
    records["mass"], result = expected, wm.transform(records, op)
    assert result.dtype == dtype and (result == records).all()


def test_filter_keeps_the_order():
    for least in (0, 5000):
        kept = wm.filter(OnDevice(POINTS), "return value.y > least;", least=least)
        np.testing.assert_array_equal(kept.copy_to_host(), POINTS[POINTS[:, 1] > least])


@pytest.mark.parametrize("width", [3, 33])
def test_gather_and_scatter(width):
    records = np.arange(COUNT * width, dtype=np.float32).reshape(COUNT, width)
    np.testing.assert_array_equal(wm.gather(records, ORDER[:77]), records[ORDER[:77]])
    np.testing.assert_array_equal(wm.scatter(records[ORDER], ORDER), records)
    out, expected = OnDevice(-records, shift=4), -records
    wm.scatter(OnDevice(records[:77]), OnDevice(ORDER[:77]), out)
    expected[ORDER[:77]] = records[:77]
    np.testing.assert_array_equal(out.copy_to_host(), expected)
