"""After a raise, every earlier write has happened and no later one has."""

import numpy as np
import pytest
from oracle import agree
from raising import CASES, inputs

import triode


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


def driven_plate(grid, other, signal, steps):
    for t in range(steps):
        other[1:-1, 1:-1] = 0.25 * (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:])
        grid[1:-1, 1:-1] -= other[:-2, 1:-1] - other[1:-1, :-2]
        grid[20, 30] += signal[t]


def driven_block(grid, other, signal, steps):
    for t in range(steps):
        other[1:, 1:, 1:] = 0.25 * (grid[:-1, 1:, 1:] + grid[1:, :-1, 1:] + grid[1:, 1:, :-1])
        grid[:-1, :-1, :-1] -= other[1:, :-1, :-1] - other[:-1, 1:, :-1]
        grid[20, 30, 5] += signal[t] * (1.0 + t) ** 2


@pytest.mark.parametrize("steps", [21, 24])
@pytest.mark.parametrize(
    ("function", "shape"), [(driven_plate, (1500, 700)), (driven_block, (120, 110, 80))]
)
def test_a_source_that_may_run_out_leaves_a_time_loop_tiled(function, shape, steps):
    def arguments():
        random = np.random.default_rng(0)
        return random.random(shape), random.random(shape), random.random(21), steps

    taken = triode.jit(function).program(*arguments()).optimize()
    assert any(step.startswith("TimeTiling") for step in taken)
    agree(function, arguments, raises=IndexError if steps > 21 else None, exact=True)
