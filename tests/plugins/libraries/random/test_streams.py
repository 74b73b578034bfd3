"""Compiled draws are NumPy's and Python's, bit for bit, and leave the generator in the same state.

A line of draws.txt or standard.txt is statements separated by semicolons, the last of them the
result. Its free names are arguments, from `inputs`. With the mark "close", a factorisation decides
its last bits. With "raises", it must raise what the real generator does.
"""

import ast
import random
from pathlib import Path

import numpy as np
import oracle
import pytest

import triode


def inputs():
    return {
        "n": 3,
        "x": 0.73,
        "v": np.array([0.5, 1.0, 2.5]),
        "m": np.arange(12.0).reshape(3, 4),
        "p": np.array([0.1, 0.2, 0.3, 0.4]),
        "spd": np.array([[4.0, 1, 0.5], [1, 3, 0], [0.5, 0, 2]]),
        # On both sides of each change of method.
        "shapes": np.array([0, 0.01, 0.6, 1, 1.01, 2, 50, 1e9]),
        "means": np.array([0, 0.3, 9.99, 10, 31, 4e5, 1e12]),
        "trials": np.array([0, 1, 59, 60, 61, 350, 100000]),
        "chances": np.array([0, 0.09, 1 / 3, 0.5, 0.93, 1]),
    }


def seeded(module):
    module.seed(11)
    return module


# For each kind of generator: the mark of its own lines, how it is made, and its state.
GENERATORS = {
    "pcg": ("new", lambda: np.random.default_rng(11), lambda g: g.bit_generator.state),
    "twister": (
        "new",
        lambda: np.random.Generator(np.random.MT19937(11)),
        lambda g: g.bit_generator.state,
    ),
    "legacy": ("legacy", lambda: np.random.RandomState(11), lambda g: g.get_state()),
    "shared": ("legacy", lambda: seeded(np.random), lambda g: g.get_state()),
    "standard": ("standard", lambda: random.Random(11), lambda g: g.getstate()),
    "standard shared": ("standard", lambda: seeded(random), lambda g: g.getstate()),
}
MARKS = ("new", "legacy", "close", "raises")


def cases(name, kinds):
    for line in (Path(__file__).parent / name).read_text().splitlines():
        marks = set()
        while (word := line.partition(" ")[0]) in MARKS:
            marks.add(word)
            line = line.partition(" ")[2]
        for kind, mode in kinds if line and not line.startswith("#") else ():
            suits = marks.isdisjoint({"new", "legacy"} - {GENERATORS[kind][0]})
            if suits and not ("raises" in marks and mode == "cpu"):
                yield pytest.param(line, marks, kind, mode, id=f"{kind}-{mode}-{line}")


NUMPY = [("pcg", "cpu"), ("twister", "shuffled"), ("legacy", "interpreter"), ("shared", "cpu")]
STANDARD = [("standard", "interpreter"), ("standard shared", "cpu")]


@pytest.mark.parametrize(
    ("line", "marks", "kind", "mode"),
    [*cases("draws.txt", NUMPY), *cases("standard.txt", STANDARD)],
)
def test_draws_and_state(line, marks, kind, mode):
    _, make, state_of = GENERATORS[kind]
    *statements, result = map(ast.unparse, ast.parse(line).body)
    used = {node.id for node in ast.walk(ast.parse(line)) if isinstance(node, ast.Name)}
    names = sorted(used & inputs().keys())
    function = oracle.define(
        ", ".join(["g", *names]), [*statements, f"return {result}"], {"np": np}
    )

    def run(callee):
        generator, given = make(), [inputs()[name] for name in names]
        return oracle.outcome(callee, [generator, *given]), given, state_of(generator)

    actual, *ours = run(triode.jit(function, **oracle.MODES[mode]))
    expected, *theirs = run(function)
    assert isinstance(expected, Exception) == ("raises" in marks), expected
    if "raises" in marks:
        assert oracle.builtin_type(actual) is oracle.builtin_type(expected), actual
    elif isinstance(actual, Exception):
        raise actual
    else:
        oracle.assert_same(actual, expected, exact="close" not in marks)
    oracle.assert_same(ours, theirs, "arguments and state", exact=True)
