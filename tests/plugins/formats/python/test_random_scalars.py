"""Random loops over scalars, whose types and values must be those that Python gives."""

import random

import numpy as np
import oracle
import pytest

import triode

VARIABLES = ("a", "b", "c")
TYPED_ATOMS = ("x[i]", "y[i]", "k[i]", "s[i]", "int(k[i])", "0", "-1", "0.0", "0.5", "i", "n")
TYPED_FORMS = (
    *[f"({{}} {sign} {{}})" for sign in ("+", "+", "-", "*", "<", "or", "and")],
    *("min({}, {})", "max({}, {})", "np.maximum({}, {})", "abs({})", "float({})"),
)
LARGE_ATOMS = ("int(k[i])", "int(s[i])", "i", "n", "1", "31", "(2**61 - 1)", "(2**64 - 1)")
LARGE_FORMS = (
    *[f"({{}} {sign} {{}})" for sign in "++-*&|^"],
    *[f"({{}} {sign} ({{}} or 5))" for sign in ("//", "%")],
    *("min({}, {})", "abs({})", "(~{})", "({} >> 33)", "({} << i)", "({} % 2**32)"),
)


class Writer:
    def __init__(self, seed, atoms, forms):
        self.rng, self.atoms, self.forms = random.Random(seed), (*VARIABLES * 2, *atoms), forms

    def value(self, depth):
        if depth == 0:
            return self.rng.choice(self.atoms)
        operands = self.value(depth - 1), self.value(self.rng.randrange(depth))
        return self.rng.choice(self.forms).format(*operands)

    def statement(self, depth):
        condition = f"if {self.value(0)} {self.rng.choice(['<', '>=', '=='])} {self.value(0)}:"
        if depth > 0 and self.rng.random() < 0.4:
            header = self.rng.choice([condition, condition, "for j in range(i):"])
            return [header, *self.block(depth - 1)]
        target = self.rng.choice(VARIABLES)
        return self.rng.choice(
            [
                [f"{target} = {self.value(2)}"],
                [f"{target} += {self.value(1)}"],
                [f"out[i] = {self.value(1)}"],
                ["a, b = b, a"],
                [condition, "    continue"],
            ]
        )

    def block(self, depth):
        return ["    " + line for _ in range(2) for line in self.statement(depth)]

    def function(self):
        lines = ["a, b, c, out = 0, 1, n, np.zeros(4)", "for i in range(len(k)):", *self.block(2)]
        self.source = "\n".join(lines)
        return oracle.define("x, y, k, s, n", [*lines, "return a, b, c, out"], {"np": np})


def check(writer, seed, extremes):
    function = writer.function()
    compiled = triode.jit(function, backend="interpreter", optimize=seed % 2 == 0)
    rng = np.random.default_rng(seed)
    for _ in range(3):
        x, y = rng.integers(-3, 3, (2, 4)) * 0.3
        k, s = rng.choice([-1, 0, 2, *extremes], 4), rng.integers(-200, 200, 4, np.int16)
        arguments = x, y.astype(np.float32), k, s, int(k[0])
        expected, actual = (oracle.outcome(f, arguments) for f in (function, compiled))
        if isinstance(expected, Exception):
            assert isinstance(actual, oracle.builtin_type(expected)), writer.source
        else:
            oracle.assert_same(actual, expected, writer.source, exact=True)


@pytest.mark.parametrize("seed", range(60))
def test_types_follow_the_path(seed):
    check(Writer(seed, TYPED_ATOMS, TYPED_FORMS), seed, [])


@pytest.mark.parametrize("seed", range(40))
def test_ints_never_wrap(seed):
    check(Writer(seed, LARGE_ATOMS, LARGE_FORMS), seed, [2**40, 2**62, 2**63 - 1, -(2**63)])
