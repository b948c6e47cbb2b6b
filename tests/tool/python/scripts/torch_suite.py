"""For pytest to run under the tool, with a PyTorch that has no GPU. Only test_overrun fails."""

import io
import threading

import numpy as np
import pytest
import tiles
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

GPU = torch.device("cuda", 0)


def scaled(source, factor):
    target = torch.empty_like(source)
    assert source.is_cuda and target.device == GPU
    tiles.scale[(triton.cdiv(source.numel(), 1024),)](source, target, source.numel(), factor, SIZE=1024)
    return target


def test_overrun():
    values = torch.ones(1000, device="cuda")
    tiles.scale_unmasked[(1,)](values, values, 1000, 2.0, SIZE=1024)


def test_tensors_know_their_device():
    host = torch.arange(4.0)
    there = host.cuda()
    assert torch.cuda.is_available() and triton.runtime.driver.active.get_active_torch_device() == GPU
    on_gpu = [there, there + 1, there[1:], host.to("cuda:0"), host.to(there), there.new_ones(2), there.half()]
    on_gpu += [torch.as_tensor(host, device=GPU), torch.nn.Linear(2, 2).to(GPU).weight, torch.ones(1, device=0)]
    assert [each.device for each in on_gpu] == [GPU] * len(on_gpu)
    on_host = [host, host * 2, there.cpu(), torch.from_numpy(np.ones(2)), torch.ones(1, pin_memory=True)]
    assert [each.device.type for each in on_host] == ["cpu"] * len(on_host)
    there += 1
    assert host.tolist() == [0, 1, 2, 3] and there.cuda() is there
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        host.to("cuda:1")


def test_other_ways_to_name_the_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda
    torch.set_default_device("cuda")
    made = torch.randn(2, generator=torch.Generator(device="cuda"))
    torch.set_default_device(None)
    assert made.is_cuda and not torch.ones(1).is_cuda
    assert isinstance(torch.default_generator, torch.Generator)
    file = io.BytesIO()
    torch.save(made, file)
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cuda").is_cuda
    with torch.cuda.nvtx.range("product"), torch.autocast("cuda"):
        assert (made[None] @ made[:, None]).dtype == torch.float16
    results = []
    thread = threading.Thread(target=lambda: results.append(scaled(torch.ones(3, device="cuda"), 2.0).tolist()))
    thread.start()
    thread.join()
    assert results == [[2, 2, 2]]


def test_views_of_one_storage_alias():
    values = torch.arange(8.0)
    tiles.scale[(1,)](values[5:], values[1:], 3, 10.0, SIZE=1024)
    assert values.tolist() == [0, 50, 60, 70, 4, 5, 6, 7]
    array = np.ones(64, np.float32)
    tiles.scale[(1,)](torch.from_numpy(array[1:])[3:], torch.from_numpy(array[:4]), 4, 3.0, SIZE=1024)
    assert array[:5].tolist() == [3, 3, 3, 3, 1]


def test_a_kernel_in_a_backward_pass():
    class Triple(torch.autograd.Function):
        forward = staticmethod(lambda context, values: scaled(values, 3.0))
        backward = staticmethod(lambda context, slope: scaled(slope + torch.zeros(5, device="cuda"), 3.0))

    weights = torch.nn.Parameter(torch.ones(5, device="cuda"))
    optimiser = torch.optim.SGD([weights], lr=1)
    Triple.apply(weights).sum().backward()
    optimiser.step()
    torch.testing.assert_close(weights.detach(), torch.full((5,), -2.0, device="cuda"))


@triton.jit
def double_through(pointers):
    target = tl.load(pointers + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(target + 1, 2 * tl.load(target))


def test_pointers_inside_a_tensor():
    parts = [torch.full((2,), value, device="cuda") for value in (1.0, 4.0)]
    double_through[(2,)](torch.tensor([each.data_ptr() for each in parts], device="cuda"))
    assert torch.cat(parts).tolist() == [1, 2, 4, 8]


@triton.jit
def copy_tile(source, target):
    made = tl.make_tensor_descriptor(target, [16, 32], [32, 1], [16, 32])
    made.store([0, 0], source.load([16, 0]))


def test_tensor_descriptors():
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    source, target = torch.rand(32, 32, device="cuda"), torch.zeros(16, 32, device="cuda")
    copy_tile[(1,)](TensorDescriptor.from_tensor(source, [16, 32]), target)
    assert torch.equal(target, source[16:])


def test_numba_takes_a_tensor():
    from numba import cuda

    @cuda.jit
    def count(values):
        values[cuda.grid(1)] = cuda.grid(1)

    values = torch.zeros(4, device="cuda")
    count[1, 4](values)
    cuda.synchronize()
    assert values.tolist() == [0, 1, 2, 3]


def test_benchmarks_run():
    values = torch.ones(10, device="cuda")
    assert triton.testing.do_bench(lambda: scaled(values, 2.0), warmup=1, rep=1) > 0
