"""Compares the one-line programs under cases/ with NumPy.

A line is statements separated by semicolons, the last of them the result. Its free names are
arguments, from `inputs`. The result and the arguments must have NumPy's bits, and the result its
order in memory. A line may start with a mark:

    close LINE             NumPy's bits depend on its processor, so rounding may differ
    raises TYPE: LINE      NumPy raises this, and leaves the arguments as Triode must
    refuse "TEXT": LINE    it does not compile, and the message has this text
"""

import ast
import dataclasses
import functools
import itertools
import re
from pathlib import Path

import numpy as np
import oracle
import pytest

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


@dataclasses.dataclass(frozen=True)
class Line:
    file: str
    mark: str
    detail: str
    code: str

    @functools.cached_property
    def names(self):
        found = {node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)}
        return sorted(found & originals().keys())

    @functools.cached_property
    def function(self):
        *statements, result = map(ast.unparse, ast.parse(self.code).body)
        scope = {"np": np, "la": np.linalg, "fft": np.fft}
        return oracle.define(", ".join(self.names), [*statements, f"return {result}"], scope)

    def inputs(self):
        given = map(originals().get, self.names)
        return tuple(np.copy(a) if isinstance(a, np.ndarray) else a for a in given)

    def check(self, actual, ours, theirs):
        """Compares an outcome, and the arguments after it, with NumPy's for equal ones."""
        expected = oracle.outcome(self.function, theirs)
        exact = self.mark != "close"
        if self.mark == "raises":
            for outcome in (expected, actual):
                assert isinstance(outcome, Exception), f"{self.code}: gave {outcome!r}"
                kinds = [kind.__name__ for kind in type(outcome).__mro__]
                assert self.detail in kinds, f"{self.code}: raised {outcome!r}"
        else:
            for outcome in (expected, actual):
                if isinstance(outcome, Exception):
                    raise outcome
            oracle.assert_same(actual, expected, f"{self.code}: result", exact=exact)
            assert orders(actual) == orders(expected), f"{self.code}: order in memory"
        oracle.assert_same(ours, theirs, f"{self.code}: arguments", exact=exact)


def orders(value):
    """For each array, its axes from slowest to fastest, without those whose place means nothing."""
    if isinstance(value, tuple | list):
        return [orders(item) for item in value]
    if not isinstance(value, np.ndarray) or value.size == 0:
        return None
    axes = [k for k, n in enumerate(value.shape) if n > 1]
    return sorted(axes, key=lambda k: -abs(value.strides[k]))


def read(path):
    for text in path.read_text().splitlines():
        if text and not text.startswith("#"):
            marked = re.fullmatch(r'(close|raises|refuse)(?: (\w+|".*?"):)? (.*)', text)
            mark, detail, code = marked.groups("") if marked else ("", "", text)
            assert bool(detail) == (mark in ("raises", "refuse")), text
            yield Line(path.stem, mark, detail.strip('"'), code)


LINES = [
    line for path in sorted((Path(__file__).parent / "cases").glob("*.txt")) for line in read(path)
]
REFUSED = [line for line in LINES if line.mark == "refuse"]
RAISING = [line for line in LINES if line.mark == "raises"]
RETURNING = [line for line in LINES if line.mark in ("", "close")]

each = functools.partial(pytest.mark.parametrize, "line", ids=lambda line: line.code)


def run(line, mode, inputs):
    ours = inputs()
    compiled = triode.jit(line.function, **oracle.MODES[mode])
    line.check(oracle.outcome(compiled, ours), ours, inputs())


@each(RETURNING + RAISING)
@pytest.mark.parametrize("mode", ["interpreter", "shuffled"])
def test_interpreted(line, mode):
    run(line, mode, line.inputs)


def batches(lines, size=6):
    """Starting the compiler costs more than a line does, but a long function compiles slowly."""
    for file, group in itertools.groupby(lines, lambda line: line.file):
        own = list(group)
        for start in range(0, len(own), size):
            yield pytest.param(own[start : start + size], id=f"{file}-{start // size}")


@pytest.mark.parametrize("lines", list(batches(RETURNING)))
def test_generated_code(lines):
    functions = [line.function for line in lines]

    def run_all(arguments):
        return [function(*given) for function, given in zip(functions, arguments, strict=True)]

    ours = [line.inputs() for line in lines]
    for line, actual, given in zip(lines, triode.jit(run_all)(ours), ours, strict=True):
        line.check(actual, given, line.inputs())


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


@each(REFUSED)
def test_refused(line):
    with pytest.raises(triode.CompileError, match=re.escape(line.detail)):
        triode.jit(line.function, backend="interpreter")(*line.inputs())
