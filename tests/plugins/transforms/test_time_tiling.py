"""Random stencils keep their bits when threads take bands of their rows through blocks of steps."""

import random

import numpy as np
from oracle import assert_same, define
from stencils import stencil

import triode


def inputs():
    return *np.random.default_rng(0).random((3, 83, 19)), 7


def test_bands_in_any_order():
    banded = 0
    for seed in range(40):
        rng = random.Random(seed)
        lines = stencil(rng)
        function = define("a, b, c, steps", lines, {})
        ours, theirs = inputs(), inputs()
        program = triode.jit(function, backend="shuffled", optimize=False).program(*ours)
        tilings = [match for match in program.matches("TimeTiling") if not match.refusal]
        if not tilings:
            continue
        program.apply(tilings[0], steps=rng.randint(1, 4), rows=rng.randint(1, 9), bands=True)
        banded += "map (band" in str(program)
        program(*ours)
        function(*theirs)
        assert_same(ours, theirs, "\n".join([f"seed {seed}", *lines]), exact=True)
    assert banded >= 15
