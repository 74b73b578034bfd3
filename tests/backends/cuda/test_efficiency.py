"""What would cost time on a GPU, as the stand-in counts it or as the kernels' text shows it."""

import re

import numpy as np
import pytest
from oracle import FDTD, agree, assert_same, load

import triode


def test_graphs_are_kept_between_calls(standin):
    fdtd = load(FDTD)
    compiled = triode.jit(fdtd.kernel, backend="cuda")
    compiled(*fdtd.inputs(8, 60))
    assert standin.graphs_built > 0
    standin.reset()
    assert_same(compiled(*fdtd.inputs(8, 60)), fdtd.kernel(*fdtd.inputs(8, 60)))
    assert standin.graphs_built == 0 and standin.graph_launches > 0


def test_long_copies_pass_through_pinned_memory(standin):
    agree(lambda x: x + 1, lambda: (np.arange(1_300_001.0),), "cuda")
    assert standin.bytes_to_host == 8 * 1_300_001 and standin.pageable_bytes < 1000


@pytest.mark.parametrize(("bins", "is_shared"), [(16, True), (100_000, False)])
def test_a_histogram_that_fits_is_counted_in_shared_memory(standin, bins, is_shared):
    def histogram(counts, keys):
        np.add.at(counts, keys, 1)

    keys = np.random.default_rng(0).integers(bins, size=100_000)
    agree(histogram, lambda: (np.ones(bins, int), keys), "cuda")
    assert (standin.global_atomics < len(keys) / 10) == is_shared


def test_a_bad_key_in_a_histogram_raises(standin):
    def histogram(keys):
        counts = np.zeros(8, int)
        np.add.at(counts, keys, 1)
        return counts

    agree(histogram, lambda: (np.arange(3000) // 370,), "cuda", raises=IndexError)


def test_a_few_long_rows_take_many_blocks(standin):
    def norms(x):
        return np.abs(x.reshape(2, -1)).max(axis=1)

    agree(norms, lambda: (np.random.default_rng(0).normal(size=200_000),), "cuda")
    assert standin.widest_grid > 2


@pytest.mark.parametrize("shape", [(3, 120_000), (300, 50), (0, 50)])
def test_rows_whose_number_is_not_known_may_be_few(standin, shape):
    agree(
        lambda x: x.sum(axis=1),
        lambda: (np.random.default_rng(0).random(shape),),
        "cuda",
        exact=True,
    )
    assert standin.widest_grid > 3 or shape[0] == 0
    assert standin.launches <= 9


def test_a_softmax_keeps_its_row_in_shared_memory_and_its_result_restricted():
    def softmax(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e / e.sum(axis=-1, keepdims=True)

    program = triode.jit(softmax, backend="cuda").program(np.ones((99, 99), np.float32))
    program.optimize()
    kernels = program.source("cuda").split("#ifndef __CUDACC_RTC__")[0].split("__global__", 1)[1]
    assert "shared" in kernels and re.search(r"(?<!const )f32\* __restrict", kernels)


def test_a_transform_of_single_precision_takes_no_room_for_double(standin):
    x = np.random.default_rng(0).random((16, 4096), np.float32).view(np.complex64)
    standin.memory_limit = 3 * x.nbytes
    ours = triode.jit(lambda x: np.fft.fft(x), backend="cuda")(x)
    np.testing.assert_allclose(ours, np.fft.fft(x), atol=1e-3)
