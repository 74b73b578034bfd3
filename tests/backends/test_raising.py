"""After a raise, every earlier write has happened and no later one has."""

import numpy as np
import pytest
from oracle import agree
from raising import CASES, inputs


@pytest.mark.parametrize("function", CASES)
def test_on_threads(function):
    agree(function, inputs, raises=CASES[function], exact=True)


@pytest.mark.parametrize("function", CASES)
def test_with_maps_in_any_order(function):
    agree(function, lambda: inputs(100), "shuffled", raises=CASES[function], exact=True)


def raises_in_a_later_step(grid, steps):
    for t in range(steps):
        assert t != 3
        grid[1:-1] = 0.5 * (grid[2:] + grid[:-2]) + 1


def raises_in_a_loop_after_the_sweep(grid, steps):
    for _ in range(steps):
        grid += 3
        for k in range(steps):
            assert k != 3


@pytest.mark.parametrize("function", [raises_in_a_later_step, raises_in_a_loop_after_the_sweep])
def test_a_time_loop_over_a_grid_beyond_the_cache_raises_between_whole_sweeps(function):
    agree(function, lambda: (np.zeros((2000, 1000)), 9), raises=AssertionError, exact=True)
