"""Numba and cuda.core, whose cubins hold no PTX unless the tool asks for it. Ends in a fault."""

import numpy as np
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch
from numba import cuda, int32

linked = cuda.CUSource('extern "C" __device__ int half(int* result, int x) { return *result = x / 2, 0; }')
half = cuda.declare_device("half", "int32(int32)", link=linked)


@cuda.jit(device=True)
def element(values, at):
    return values[at]  # no bound


@cuda.jit
def reverse_blocks(source, target, total):
    tile = cuda.shared.array(64, int32)
    tile[cuda.threadIdx.x] = element(source, cuda.grid(1))
    cuda.syncthreads()
    target[cuda.grid(1)] = tile[63 - cuda.threadIdx.x]
    cuda.atomic.add(total, 0, half(2 * tile[cuda.threadIdx.x]))


values = np.arange(128, dtype=np.int32)
source, target, total = cuda.to_device(values), cuda.device_array(192, np.int32), np.zeros(1, np.int32)
reverse_blocks[2, 64](source, target, total)
print(target[:128].copy_to_host()[[0, 64]], total)

device = Device()
device.set_current()
stream = device.create_stream()
code = "template <int N> __global__ void add(int* values) { values[threadIdx.x] += N; }"
built = Program(code, "c++", ProgramOptions(arch=f"sm_{device.arch}")).compile("cubin", name_expressions=["add<5>"])
launch(stream, LaunchConfig(grid=1, block=32), built.get_kernel("add<5>"), source.__cuda_array_interface__["data"][0])
stream.sync()
print(source.copy_to_host()[[31, 32]], flush=True)

reverse_blocks[3, 64](source, target, total)
