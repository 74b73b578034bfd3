"""Whole programs, in both modes and on each backend."""

from pathlib import Path

import gpu
import numpy as np
import pytest
from derivatives import assert_gradient
from oracle import FDTD, load

HERE = Path(__file__).parent
PROGRAMS = sorted([*HERE.glob("cases/*.py"), *HERE.glob("programs/*.py")])
each_program = pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)


@each_program
def test_on_the_cpu(path):
    program = load(path)
    assert_gradient(program.kernel, program.inputs())


@each_program
def test_with_maps_in_any_order(path):
    program = load(path)
    assert_gradient(program.kernel, program.inputs(), backend="shuffled", forward=False)


@each_program
def test_as_written(path):
    program = load(path)
    assert_gradient(program.kernel, program.inputs(), backend="interpreter", optimize=False)


@pytest.mark.skipif(not gpu.HAS_RUNTIME, reason="Triode was built without CUDA")
@pytest.mark.parametrize("path", [*PROGRAMS, FDTD], ids=lambda path: path.stem)
def test_on_cuda(path):
    program = load(path)
    arguments = program.inputs(8, 70) if path == FDTD else program.inputs()
    with gpu.watched() as state:
        assert_gradient(program.kernel, arguments, backend="cuda", forward=False)
        assert state is None or state.launches > 0 or "loops" in path.stem or "prey" in path.stem


def test_the_fdtd_demo():
    program = load(FDTD)
    fields = tuple(np.random.default_rng(0).normal(size=(6, 10, 10, 10)))
    assert_gradient(program.kernel, (*map(np.array, fields), *program.inputs(10, 30)[6:]))
