"""What depends on a size that only the data settles."""

import numpy as np
import pytest

import triode


@pytest.mark.parametrize("columns", [0, 1, 2])
def test_a_sum_down_one_column_is_pairwise(columns):
    def totals(a, count):
        return np.ascontiguousarray(a[:, :, : count[0]]).sum(axis=(0, 1))

    a, count = np.random.default_rng(1).random((30, 30, 3)), np.array([columns])
    assert np.array_equal(triode.jit(totals)(a, count), totals(a, count))


def test_an_extent_that_turns_out_to_be_unknown_is_left_to_cpython():
    def rows(a, count):
        return a.reshape(count[0], 2)

    a = np.arange(6000.0)
    assert triode.jit(rows, fallback=True)(a, np.array([-1])).shape == (3000, 2)
