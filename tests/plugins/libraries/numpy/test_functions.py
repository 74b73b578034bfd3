"""Compares the one-line programs under cases/ with NumPy, down to a result's order in memory.

tests/support/lines.py says how they are written.
"""

import functools
import itertools
from pathlib import Path

import numpy as np
import oracle
import pytest
from lines import Library, batches, check_refusal, each, run, run_together

import triode


@functools.cache
def originals():
    """By rank: v and w, m and sq, t. Integers are i and im, and complex numbers z and zm."""
    rng = np.random.default_rng(0)
    sq = rng.normal(size=(3, 3))
    nan, inf = np.nan, np.inf
    return {
        "v": rng.normal(size=5),
        "w": rng.normal(size=5),
        "m": rng.normal(size=(3, 4)),
        "sq": sq,
        "spd": sq @ sq.T + np.eye(3),
        "t": rng.normal(size=(2, 3, 4)),
        "stack": rng.normal(size=(2, 3, 3)),
        "f32": rng.normal(size=(3, 4)).astype(np.float32),
        "fortran": np.asfortranarray(rng.normal(size=(3, 4))),
        "z": rng.normal(size=5) + 1j * rng.normal(size=5),
        "zm": rng.normal(size=(3, 3)) + 1j * rng.normal(size=(3, 3)),
        "i": np.array([2, 0, 2, 1, 4]),
        "im": np.array([[3, -1, 4, 1], [5, 9, -2, 6], [5, 3, 5, -8]], np.int32),
        "i8": np.array([100, -128, 127, 3, -7], np.int8),
        "u8": np.array([200, 0, 255, 3, 7], np.uint8),
        "u64": np.array([2**63 + 1, 0, 5, 3, 2**64 - 1], np.uint64),
        "b": np.array([True, False, True, True, False]),
        "up": np.array([-1.03, -0.27, 0.0, 0.49, 2.11]),
        "odd": np.array([1.3, nan, -inf, inf, -0.0]),
        "gaps": np.array([[1.1, nan, 3.3, -2.3], [nan, nan, nan, nan], [4.7, nan, 0.6, 7.9]]),
        "one": np.array([[2.7]]),
        "none": np.zeros(0),
        "flat": np.zeros((0, 3)),
        "point": np.array(1.3),
        "n": 3,
        "x": 0.73,
        "two": 2.0,
        # Long enough for a pairwise sum to have several leaves, and for rounding to show.
        "long": rng.normal(size=300),
        "long32": rng.normal(size=300).astype(np.float32),
        "longz": (rng.normal(size=300) + 1j * rng.normal(size=300)).astype(np.complex64),
        "wide": rng.normal(size=(13, 140)),
        "wide32": rng.normal(size=(13, 140)).astype(np.float32),
        "cube": rng.normal(size=(3, 3, 3)),
    }


NUMPY = Library({"np": np, "la": np.linalg, "fft": np.fft}, originals)
LINES = NUMPY.lines(Path(__file__).parent / "cases")
REFUSED = [line for line in LINES if line.mark == "refuse"]
RAISING = [line for line in LINES if line.mark == "raises"]
RETURNING = [line for line in LINES if line.mark in ("", "close")]


@each(RETURNING + RAISING)
@pytest.mark.parametrize("mode", ["interpreter", "shuffled"])
def test_interpreted(line, mode):
    run(line, mode, line.inputs)


@pytest.mark.parametrize("lines", list(batches(RETURNING)))
def test_generated_code(lines):
    run_together(lines)


@pytest.mark.parametrize("lines", list(batches(RAISING, 40)))
def test_generated_code_that_raises(lines):
    functions = [line.function for line in lines]

    @triode.jit
    def run_one(chosen, arguments):
        for k, function in tuple(enumerate(functions)):
            if chosen[0] == k:
                function(*arguments[k])

    for k, line in enumerate(lines):
        ours = [line.inputs() for line in lines]
        line.check(oracle.outcome(run_one, (np.array([k]), ours)), ours[k], line.inputs())


@each([line for line in RETURNING if line.file == "layouts"])
def test_other_layouts(line):
    def laid_out(a, order, step):
        if np.shape(a) != (3, 3, 3):
            return a
        view = np.empty((3, 3, 3 * step))[..., ::step].transpose(np.argsort(order))
        view[...] = a
        return view

    dense = [(order, 1) for order in itertools.permutations(range(3))]
    compiled = triode.jit(line.function, **oracle.MODES["interpreter"])
    for layout in [*dense, ((0, 1, 2), 2), ((2, 1, 0), 2)]:
        ours, theirs = [tuple(laid_out(a, *layout) for a in line.inputs()) for _ in range(2)]
        line.check(compiled(*ours), ours, theirs)


def halved(a):
    is_real = isinstance(a, np.ndarray) and a.dtype.kind == "f"
    return a.astype(np.float16) if is_real else a


def in_half_precision(line):
    return tuple(map(halved, line.inputs()))


@each([line for line in RETURNING if any(halved(a) is not a for a in line.inputs())])
def test_float16_is_right_or_refused(line):
    ours = in_half_precision(line)
    actual = oracle.outcome(triode.jit(line.function, **oracle.MODES["interpreter"]), ours)
    expected = oracle.outcome(line.function, in_half_precision(line))
    if isinstance(actual, triode.CompileError):
        assert "float16" in str(actual)
    elif isinstance(expected, Exception):
        assert isinstance(actual, oracle.builtin_type(expected))
    else:
        line.check(actual, ours, in_half_precision(line))


@each(REFUSED)
def test_refused(line):
    check_refusal(line)
