import numpy as np
import pyarrow as pa
import pytest
import warpmem as wm
from support import ESCAPE, FNV, FNV_START, fnv, random_lines

TEXTS = [None if i % 7 == 3 else line.decode() + "é" * (i % 3) for i, line in enumerate(random_lines(403))]


def each(function, items):
    return [None if item is None else function(item) for item in items]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_slices_and_chunks_keep_their_nulls(kind):
    whole = pa.array(TEXTS, kind)
    for given in (whole[5:300], pa.chunked_array([whole[9:12], whole[:0], whole[101:]]), pa.chunked_array([], kind)):
        hashes = wm.fold(given, FNV_START, FNV)
        assert (hashes.type, isinstance(hashes, pa.ChunkedArray)) == (pa.uint32(), isinstance(given, pa.ChunkedArray))
        assert hashes.to_pylist() == each(lambda text: fnv(text.encode()), given.to_pylist())


def test_strings_come_back_as_strings():
    given = pa.array(TEXTS, pa.large_string())[3:]
    escaped = wm.expand(given, np.uint8(0), ESCAPE).to_arrow()
    escaped.validate(full=True)
    assert (escaped.type, escaped.to_pylist()) == (given.type, each(lambda text: text.replace('"', '\\"'), TEXTS[3:]))
    indices = pa.array([8, None, 0, 399])
    assert wm.take(given, indices).to_arrow() == given.take(indices)


def test_a_null_index_stays_null_in_later_calls():
    taken = wm.take(wm.split(b"a\nbc\n", b"\n"), pa.array([1, None]))
    assert wm.fold(taken, FNV_START, FNV).to_pylist() == [fnv(b"bc\n"), None]


def test_lists_come_back_as_lists():
    lists = [[9.0], [1.0, 2.5], None, [], [4.0, -1.0, 8.0]]
    sums = wm.transduce(pa.array(lists, pa.list_(pa.float32()))[1:], np.float32(0), "return state += value;")
    assert (sums.type, sums.to_pylist()) == (pa.list_(pa.float32()), [[1, 3.5], None, [], [4, 3, 11]])
    with pytest.raises(ValueError, match="null inside a row"):
        wm.fold(pa.array([[1, None]]), 0, "return state + value;")


def test_a_null_record_gives_a_null_result():
    points = pa.array([[0, 0, 0], [1, 2, 3], None, [4, 5, 6]], pa.list_(pa.float32(), 3))[1:]
    moved = wm.transform(points, "value.x += dt; value[2] *= 2; return value;", dt=np.float32(1))
    assert (moved.type, moved.to_pylist()) == (points.type, [[2, 2, 6], None, [5, 5, 12]])
    assert wm.gather(points, pa.array([2, None, 1])).to_pylist() == [[4, 5, 6], None, None]
    assert wm.scatter(points, [2, 0, 1]).to_pylist() == [None, [4, 5, 6], [1, 2, 3]]
    assert wm.filter(points, "return value.y > least;", least=-1).to_pylist() == [[1, 2, 3], [4, 5, 6]]
    structs = pa.array([{"a": i, "b": -i, "c": 7} for i in range(3)], pa.struct([(name, pa.int32()) for name in "abc"]))
    assert wm.gather(structs[1:], [1, 0]) == structs.take([2, 1])
