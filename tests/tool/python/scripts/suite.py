"""For pytest to run under the tool."""

import contextlib

import numpy as np
import tiles
import triton
import use_triton


def test_overrun():
    use_triton.overrun()


def test_swallowed_overrun():
    with contextlib.suppress(Exception):
        use_triton.overrun()


def test_after_the_faults():
    use_triton.scale()


def test_autotuning_takes_the_first_that_fits():
    tried = []
    configs = [triton.Config({"SIZE": size}, pre_hook=lambda given: tried.append(given["SIZE"])) for size in (1024, 64)]
    tuned = triton.autotune(configs, ["count"])(tiles.scale)
    values = tiles.Managed(np.ones(64, np.float32))
    tuned[(1,)](values, values, 64, 2.0)
    assert tried == [1024, 64, 1024]
    assert values.read()[63] == 8
