"""How near Triode comes to what the machine allows, and what a start and a call cost."""

import statistics
import subprocess
import timeit

import isolated
import numpy as np
from suite import BY_NAME, DRIVER, ROUNDS, assert_same, call, race

import triode


def triad(a, b, c):
    a[:] = b + 3 * c


def update(a, b, c):
    a += b * c


def distance(a, b, c):
    return np.sum(c * (a - b) ** 2)


def streaming(machine):
    """Each kernel's share of the triad's bandwidth. A pass over an array counts once."""
    arrays = np.random.default_rng(0).random((3, 40_000_000))
    for kernel in (triad, update, distance):
        compiled = triode.jit(kernel)
        assert_same(call(compiled, tuple(arrays))[1], call(kernel, tuple(arrays))[1])
        before = machine.peaks()
        (seconds,) = race([lambda compiled=compiled: compiled(*arrays)], ())
        peak = max(before.bytes_a_second, machine.peaks().bytes_a_second)
        yield kernel.__name__, arrays.nbytes / seconds / peak


def time_tiling(side):
    """The gain on a 3-D stencil that no cache holds, over the steps of `auto` that come before."""
    program = BY_NAME["heat_3d"].program
    inputs = program.inputs(side, 32)
    tiled = triode.jit(program.kernel)
    steps = tiled.program(*inputs).optimize()
    first = next(k for k, step in enumerate(steps) if step.startswith("TimeTiling"))
    untiled = triode.jit(program.kernel, recipe=steps[:first], optimize=False)
    assert_same(call(tiled, inputs)[1], call(untiled, inputs)[1])
    with_tiles, without = race([tiled, untiled], inputs)
    return without / with_tiles


def second_core():
    """The gain of each compute-bound kernel from one thread to two, in alternating processes."""
    for name in ("black_scholes", "gravity", "matrix_chain"):
        rounds = [
            [isolated.run("triode", BY_NAME[name], TRIODE_THREADS=n) for n in "12"]
            for _ in range(ROUNDS)
        ]
        one, two = np.min(rounds, axis=0)
        yield name, one / two


def cached_start(folder):
    """The whole process, for a small run of the demo's program that is already in the cache."""
    path, program = BY_NAME["fdtd"].path, BY_NAME["fdtd"].program
    names = program.kernel.__code__.co_varnames
    np.savez(folder / "in.npz", **dict(zip(names, program.inputs(8, 2), strict=False)))
    command = [DRIVER, "run", path, "--input", folder / "in.npz", "--output", folder / "out.npz"]
    times = timeit.repeat(lambda: subprocess.run(command, check=True), repeat=12, number=1)
    return statistics.median(times[1:])


def axpy(a, x, y):
    return a * x + y


def call_overhead():
    """A call with two short arrays and a float, which returns a new array."""
    compiled, x = triode.jit(axpy), np.ones(4)
    compiled(2.0, x, y := x.copy())
    return min(timeit.repeat(lambda: compiled(2.0, x, y), repeat=7, number=20000)) / 20000
