"""A GPU may regroup the library's sums, and must keep everything else as NumPy has it."""

import numpy as np
import pytest
from oracle import agree
from raising import CASES, inputs

import triode


def test_nothing_is_contracted_and_a_users_sum_keeps_its_order(standin):
    def kernel(a, b):
        totals = np.zeros(len(a))
        for i in range(len(a)):
            for j in range(a.shape[1]):
                totals[i] += a[i, j] * b[j]
        return totals, np.sqrt(a * a - a * a), np.floor(a * 10) ** 3

    rng = np.random.default_rng(0)
    a, b = rng.random((40, 300)), rng.random(300)
    agree(kernel, lambda: (a, b), "cuda", exact=True)
    assert "--fmad=false" in triode.jit(kernel).program(a, b).source("cuda")


@pytest.mark.parametrize("optimize", [True, False])
def test_a_library_sum_runs_on_the_device_as_accurately_as_pairwise(standin, optimize):
    x = np.full(100_000, 0.1, np.float32)
    total = triode.jit(lambda x: x.sum(), backend="cuda", optimize=optimize)(x)
    assert standin.launches > 0
    assert total == np.float32(x.sum(dtype=np.float64))


@pytest.mark.parametrize("function", CASES)
def test_a_raise_leaves_the_arguments_as_numpy_does(standin, function):
    agree(function, lambda: inputs(500), "cuda", raises=CASES[function], exact=True)
