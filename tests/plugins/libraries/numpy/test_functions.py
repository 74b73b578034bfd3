"""Compares the one-line programs under cases/ with NumPy.

A line is statements separated by semicolons, the last of them the result. Its free names are
arguments, from `inputs`. A line that starts with "refuse" must not compile, and one that starts
with "raises" must raise as NumPy does.
"""

import ast
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest

import triode


def inputs():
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
        "up": np.array([-1.0, -0.25, 0.0, 0.5, 2.0]),
        "odd": np.array([1.5, nan, -inf, inf, -0.0]),
        "gaps": np.array([[1.0, nan, 3.0, -2.0], [nan, nan, nan, nan], [4.0, nan, 0.5, 7.0]]),
        "one": np.array([[2.5]]),
        "none": np.zeros(0),
        "flat": np.zeros((0, 3)),
        "point": np.array(1.5),
        "n": 3,
        "x": 0.75,
    }


def program(line):
    """The line as a function, and something that makes its arguments."""
    tree = ast.parse(line)
    names = sorted({n.id for n in ast.walk(tree) if isinstance(n, ast.Name)} & inputs().keys())
    *statements, result = map(ast.unparse, tree.body)
    scope = {"np": np, "la": np.linalg, "fft": np.fft}
    function = oracle.define(", ".join(names), [*statements, f"return {result}"], scope)
    return function, lambda: tuple(map(inputs().get, names))


LINES = [
    line
    for path in sorted((Path(__file__).parent / "cases").glob("*.txt"))
    for line in path.read_text().splitlines()
    if line and not line.startswith("#")
]
REFUSED = [line.removeprefix("refuse ") for line in LINES if line.startswith("refuse ")]
RAISING = [line.removeprefix("raises ") for line in LINES if line.startswith("raises ")]
ACCEPTED = [line.removeprefix("raises ") for line in LINES if not line.startswith("refuse ")]


def sample(one_in):
    """By content, so that adding a line does not change which others are chosen."""
    return [line for line in ACCEPTED if zlib.crc32(line.encode()) % one_in == 0]


@pytest.mark.filterwarnings("ignore")
def test_numpy_raises_on_the_marked_lines_alone():
    """Else a slip in a line would pass as an exception on both sides."""

    def raises(function, arguments):
        try:
            function(*arguments())
        except Exception:
            return True
        return False

    assert [line for line in ACCEPTED if raises(*program(line))] == RAISING


@pytest.mark.parametrize("line", ACCEPTED)
def test_interpreter(line):
    oracle.agree(*program(line), "interpreter")


@pytest.mark.parametrize("line", ACCEPTED)
def test_shuffled(line):
    oracle.agree(*program(line), "shuffled")


@pytest.mark.parametrize("line", sample(25))
def test_cpu(line):
    oracle.agree(*program(line), "cpu")


@pytest.mark.parametrize("line", REFUSED)
def test_refused(line):
    function, arguments = program(line)
    with pytest.raises(triode.CompileError):
        triode.jit(function, backend="interpreter")(*arguments())
