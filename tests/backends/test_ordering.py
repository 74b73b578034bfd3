"""Sorts, searches, scans and compaction, at the sizes where their methods change."""

import numpy as np
import pytest
from oracle import assert_same

import triode

SHAPES = [(1, 33), (1, 1000), (1, 70001), (1, 300000), (19, 13), (19, 64), (19, 65), (19, 5000)]
DTYPES = [np.float64, np.float32, np.int64, np.uint8]


def samples(dtype):
    """Values that are spread out, tie, are special, or differ only in their last bits."""
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        yield rng.integers(-(10**4), 10**4, shape).astype(dtype)
        yield rng.integers(-3, 4, shape).astype(dtype)
        if np.dtype(dtype).kind == "f":
            special = rng.choice([np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf], shape)
            yield np.where(rng.random(shape) < 0.1, special, rng.normal(size=shape)).astype(dtype)
            yield (1 + rng.integers(1000, size=shape) * np.finfo(dtype).eps).astype(dtype)


@triode.jit(fallback=False)
def sorts(x):
    across = np.sort(x, axis=0, kind="stable")
    order = np.argsort(x, kind="stable")
    x.sort(kind="stable")
    return across, order, x


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_stable_sort_keeps_the_order_of_zeros_and_of_nans(dtype):
    for x in samples(dtype):
        for ours, theirs in zip(sorts(x.copy()), sorts.__wrapped__(x.copy()), strict=True):
            assert ours.tobytes() == theirs.tobytes(), x.shape


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_partition_puts_one_element_in_its_place(dtype):
    partition = triode.jit(lambda x, k: np.partition(x, k), fallback=False)
    rng = np.random.default_rng(1)
    for x in samples(dtype):
        k = int(rng.integers(x.shape[1]))
        ours = partition(x, k)
        parts = [np.sort(ours[:, :k]), ours[:, k : k + 1], np.sort(ours[:, k + 1 :])]
        np.testing.assert_array_equal(np.hstack(parts), np.sort(x))


@triode.jit(fallback=False)
def passes(x):
    flat, mask = x.ravel(), x.ravel() > 1
    searches = flat.argmax(), flat.argmin(), x.argmax(axis=1), mask.argmax()
    truths = mask.any(), (flat == 77).any(), (flat != 77).all(), np.count_nonzero(mask)
    return searches, truths, np.nonzero(x), flat[mask], np.cumsum(mask)


@pytest.mark.parametrize("dtype", DTYPES)
def test_searches_scans_and_compaction(dtype):
    for x in samples(dtype):
        assert_same(passes(x), passes.__wrapped__(x), exact=True)
