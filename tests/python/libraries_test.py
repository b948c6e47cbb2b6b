"""The arrays of PyTorch, CuPy, JAX and Numba. With no GPU, only PyTorch's can be tried."""

import os

import numpy as np
import pytest
import warpmem as wm
from support import ESCAPE, FNV, FNV_START, OnlyDLPack, fnv, offsets_of, random_lines

LINES = random_lines(777)
TEXT = np.frombuffer(b"".join(LINES), np.uint8).copy()
HASHES = [*map(fnv, LINES)]
needs_gpu = pytest.mark.skipif("WARPMEM_EMULATED" in os.environ, reason="this needs a real GPU")


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_torch_results_stay_on_their_device(device):
    torch = pytest.importorskip("torch")
    text = torch.from_numpy(TEXT).to(device)
    rows = wm.split(text, b"\n")
    hashes = wm.fold(rows, FNV_START, FNV)
    assert rows.values is text and rows.offsets.device == hashes.device == text.device
    assert (hashes.dtype, hashes.tolist()) == (torch.uint32, HASHES)
    halves = torch.arange(35.0, device=device).bfloat16().reshape(7, 5)
    doubled = wm.transform(halves, "return {value[4] + value[4], value[0]};", dtype=(torch.bfloat16, 2))
    assert torch.equal(doubled, torch.stack([2 * halves[:, 4], halves[:, 0]], 1))


def test_rows_notice_a_tensor_that_has_shrunk():
    torch = pytest.importorskip("torch")
    rows = wm.split(torch.from_numpy(TEXT).cuda(), b"\n")
    assert wm.fold(rows, FNV_START, FNV).tolist() == wm.fold(rows, FNV_START, FNV).tolist() == HASHES
    rows.values.resize_(5)
    with pytest.raises(ValueError, match="have shrunk"):
        wm.fold(rows, FNV_START, FNV)


def test_torch_mistakes_are_named():
    torch = pytest.importorskip("torch")
    points = torch.ones(10, 3, device="cuda")
    with pytest.raises(ValueError, match="indices is on the device cpu, and records is on CUDA device 0"):
        wm.gather(points, torch.tensor([1]))
    with pytest.raises(ValueError, match=r"strides of \(4, 12\) bytes"):
        wm.gather(points.T, [1])
    with pytest.raises(ValueError, match="on the device meta"):
        wm.gather(points.to("meta"), [1])


@needs_gpu
def test_a_cached_call_follows_torchs_stream_and_can_be_captured():
    torch = pytest.importorskip("torch")
    source = torch.from_numpy(TEXT).cuda()
    rows = wm.ragged(torch.zeros_like(source), torch.from_numpy(offsets_of(LINES)).cuda())
    wm.fold(rows, FNV_START, FNV)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        rows.values.copy_(source)
        hashes = wm.fold(rows, FNV_START, FNV)
        assert not stream.query()
        assert hashes.tolist() == HASHES
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        hashes = wm.fold(rows, FNV_START, FNV)
    graph.replay()
    assert hashes.tolist() == HASHES


@needs_gpu
def test_cupy_on_its_stream_and_beside_torch():
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    with cupy.cuda.Stream(non_blocking=True):
        rows = wm.expand(wm.split(cupy.asarray(TEXT), b"\n"), np.uint8(0), ESCAPE)
        assert rows.values.get().tobytes() == TEXT.tobytes().replace(b'"', b'\\"')
        taken = wm.take(rows, torch.tensor([5, 2], device="cuda"))
        assert taken.values.get().tobytes() == (LINES[5] + LINES[2]).replace(b'"', b'\\"')
    lent = wm.fold(wm.split(OnlyDLPack(cupy.asarray(TEXT)), b"\n"), FNV_START, FNV)
    assert torch.from_dlpack(lent).tolist() == cupy.from_dlpack(lent).tolist() == cupy.asarray(lent).tolist() == HASHES


@needs_gpu
@pytest.mark.parametrize("module, upload", [("jax.numpy", "asarray"), ("numba.cuda", "to_device")])
def test_other_libraries_get_their_own_arrays(module, upload, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    text = getattr(pytest.importorskip(module), upload)(TEXT)
    hashes = wm.fold(wm.ragged(text, offsets_of(LINES)), FNV_START, FNV)
    assert type(hashes) is type(text)
    assert wm.transform(text, "return value * 0x100000000;", dtype=np.int64).copy_to_host()[3] == int(TEXT[3]) << 32
    assert (hashes.copy_to_host() if "numba" in module else hashes).tolist() == HASHES
