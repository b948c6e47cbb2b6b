import functools
import pickle

import numpy as np
import pytest
import warpmem as wm
from support import ESCAPE, FNV, FNV_START, OnDevice, fnv, made_by, offsets_of, random_lines, rows_of

LINES = random_lines(1501)
TEXT = b"".join(LINES)


@pytest.mark.parametrize("tail", [b"", b"no newline"])
def test_split_and_fold_hash_each_line(tail):
    rows = wm.split(TEXT + tail, b"\n")
    lines = LINES + [tail] * bool(tail)
    assert (len(rows), rows.offsets.tolist()) == (len(lines), offsets_of(lines).tolist())
    hashes = wm.fold(rows, FNV_START, FNV)
    assert (type(hashes), hashes.dtype, hashes.tolist()) == (np.ndarray, np.uint32, [*map(fnv, lines)])


def test_split_finds_more_rows_than_it_guessed_or_none():
    assert wm.split(b"a\n\n" * 3001, b"\n").offsets.tolist() == offsets_of([b"a\n", b"\n"] * 3001).tolist()
    nothing = wm.split(b"", b"\n")
    assert (nothing.offsets.tolist(), wm.fold(nothing, FNV_START, FNV).shape) == ([0], (0,))


def test_device_rows_stay_on_their_stream_at_any_alignment():
    values = OnDevice(np.frombuffer(b"???" + TEXT + b"?", np.uint8), shift=5)
    stream = made_by("cuStreamCreate", 1)
    values.__cuda_array_interface__["stream"] = stream
    hashes = wm.fold(wm.ragged(values, OnDevice(offsets_of(LINES, first=3), shift=8)), FNV_START, FNV)
    assert hashes.__cuda_array_interface__["stream"] == stream
    assert hashes.copy_to_host().tolist() == [*map(fnv, LINES)]


def test_offsets_from_the_host_join_their_values_on_the_device():
    rows = wm.ragged(OnDevice(np.frombuffer(TEXT, np.uint8)), [3, 70, 70])
    assert rows.offsets.copy_to_host().tolist() == [3, 70, 70]
    assert wm.fold(rows, FNV_START, FNV).copy_to_host().tolist() == [fnv(TEXT[3:70]), fnv(b"")]


def test_equal_rows_may_have_a_pitch_and_a_finish():
    matrix = np.random.default_rng(2).integers(-99, 99, (301, 37), np.int16)
    cropped = OnDevice(matrix, shape=(301, 30), strides=(74, 2))
    mean = functools.partial(
        wm.fold, init=np.int32(0), step="return state + weights[value & 3] * value;", dtype=np.float64
    )
    mean = pickle.loads(pickle.dumps(functools.partial(mean, finish="return double(state) / (length + extra);")))
    weights = np.array([1, 2, 3, 5], np.int8)
    expected = weights[matrix & 3] * matrix
    assert mean(cropped, weights=weights, extra=0).copy_to_host().tolist() == expected[:, :30].mean(1).tolist()
    assert mean(matrix, weights=weights, extra=3).tolist() == (expected.sum(1) / 40).tolist()
    assert mean(matrix[:, :0], weights=weights, extra=1).tolist() == [0] * 301


def test_running_sums_of_long_rows_combine():
    values = np.random.default_rng(3).integers(-999, 999, 250_007, np.int32)
    offsets = [2, 2, 9, 200_001, 200_100, 250_000]
    rows, running = wm.ragged(values, offsets), "return state += value;"
    expected = np.zeros(len(values), np.int64)
    expected[2:250_000] = np.concatenate([row.cumsum() for row in rows_of(values, offsets)])
    sums = functools.partial(wm.transduce, rows, step=running, dtype=np.int64, combine="return left + right;")
    np.testing.assert_array_equal(sums(np.int64(0)), expected)
    expected[2:250_000] += 5
    np.testing.assert_array_equal(sums(np.int64(5), identity=0), expected)
    with pytest.raises(ValueError, match="init is 5, but combine makes 10 of two of it. Give identity="):
        sums(np.int64(5))


def test_states_cut_a_long_row_and_a_wrong_one_is_an_exception():
    text = np.frombuffer(TEXT * 3, np.uint8)
    offsets = [0, 7, len(text) - 50, len(text)]
    count = functools.partial(wm.fold, wm.ragged(text, offsets), step="return (state + (value == 'e')) % n;", states=5)
    with pytest.raises(ValueError, match="from state 4 to 5 on the byte 101, which is not one of states=5"):
        count(np.uint8(0), n=6)
    with pytest.raises(ValueError, match="init is 7"):
        count(np.uint8(7), n=5)
    assert count(np.uint8(1), n=5).tolist() == [(1 + row.tobytes().count(b"e")) % 5 for row in rows_of(text, offsets)]


def test_split_with_states_skips_quoted_newlines():
    records = [b'1,"a\nb"\n', b"2,c\n", b'"\n\n",3\n'] * 701
    rows = wm.split(b"".join(records), "state ^= value == '\"'; return value == '\\n' && !state;", states=2)
    assert rows.offsets.tolist() == offsets_of(records).tolist()


def test_expand_escapes_and_take_picks():
    escaped = wm.expand(wm.split(TEXT, b"\n"), np.uint8(0), ESCAPE)
    expected = [line.replace(b'"', b'\\"') for line in LINES]
    assert (escaped.values.tobytes(), escaped.offsets.tolist()) == (b"".join(expected), offsets_of(expected).tolist())
    for indices in ([1500, 0, 7, 7, 811], []):
        assert wm.take(escaped, indices).to_arrow().to_pylist() == [expected[i] for i in indices]
    assert pickle.loads(pickle.dumps(escaped)).to_arrow().to_pylist() == expected
