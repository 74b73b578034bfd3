"""DaCe's dialect, as `import triode as dace` and `python -m triode` give it."""

# ruff: noqa: B018, F821, F841, N803, N806

import copy
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from dace_scripts import BLEND

import triode as dace
from triode._dace.transformations import NEEDLESS

M, N, K = (dace.symbol(name) for name in "MNK")
random = np.random.default_rng(8).random


@dace.program
def row_sums(a: dace.float64[M, N], sums: dace.float64[M]):
    for i, j in dace.map[0:M, 0:N]:
        with dace.tasklet:
            x << a[i, j]
            total >> sums(1, lambda p, q: p + q)[i]
            total = x


@dace.program(dace.float64, dace.float64[N], dace.float64[N])
def axpy(a, x, y):
    @dace.map(_[0:N])
    def each(i):
        u << x[i]
        v << y[i]
        out >> y[i]
        scaled = a * u
        out = scaled + v


@pytest.mark.parametrize("rows", [0, 1, 50])
def test_resolution_accumulates(rows):
    a, sums = random((rows, 30)), np.ones(rows)
    row_sums(a, sums)
    np.testing.assert_allclose(sums, 1 + a.sum(axis=1))


def test_an_extent_may_be_a_formula():
    @dace.program
    def tail(a: dace.float64[N], b: dace.float64[3 * N * N // 2]):
        return b[N:].sum() + a.sum()

    assert tail(np.ones(3), np.arange(13.0)) == 78.0


def test_a_map_of_tasklets_is_a_map():
    assert str(axpy.to_sdfg(simplify=False)._graph).count("map (i in 0:N)") == 1


def test_a_tasklet_has_its_own_variables_and_arithmetic():
    @dace.program
    def halves(a: dace.int64[N]):
        half = 100
        for i in dace.map[0:N]:
            with dace.tasklet:
                x << a[i]
                y >> a[i]
                half = x / 2
                y = half
        return a // 2 + half

    assert list(halves(np.array([-7, 7]))) == [98, 101]


def test_nested_programs_locals_and_reduce():
    @dace.program
    def outer(a: dace.float64[2 * K, 3]):
        sums = dace.define_local([K], dace.float64)
        sums[:] = 0
        row_sums(a[:K], sums)
        return dace.reduce(lambda p, q: max(p, q), sums, identity=-1.0), K

    a = random((40, 3))
    np.testing.assert_allclose(outer(a), [[a[:20].sum(axis=1).max()], [20]])


def test_streams_and_consume():
    @dace.program
    def leaves(depth: dace.int32[1], count: dace.int32[1]):
        pending = dace.define_stream(dace.int32)
        with dace.tasklet:
            d << depth[0]
            first >> pending
            first = d

        @dace.consume(pending, 4)
        def split(left, worker):
            more >> pending(-1)
            one >> count(-1, lambda p, q: p + q)[0]
            if left == 0:
                one = 1
            else:
                more = left - 1
                more = left - 1

    count = np.zeros(1, np.int32)
    leaves(np.array([9], np.int32), count)
    assert count[0] == 512


def test_daces_own_rules():
    power = M**K

    @dace.program
    def liberties(cell: dace.float64[1], a: dace.float64[power, 2], picks: dace.int32[2]):
        cell = sqrt(16.0)
        a[:, 1] = a[:, 0:1]
        return np.add.outer(a[:, 0:1], a[picks, 1]) + power

    cell, a = np.zeros(1), random((16, 2))
    got = liberties(cell, a, [3, 1], M=2, K=4)
    assert (cell[0], list(a[:, 1])) == (4, list(a[:, 0]))
    np.testing.assert_allclose(got, np.add.outer(a[:, 0], a[[3, 1], 0]) + 16)


def test_arguments_are_checked():
    with pytest.raises(TypeError, match=r"'a' must have the type float64\[M, N\]"):
        row_sums(np.ones((20, 20), np.float32), np.ones(20))
    with pytest.raises(ValueError, match="'sums' has an axis of 21 elements"):
        row_sums(np.ones((20, 20)), np.ones(21))


def test_a_graph_is_transformed_saved_and_compiled(tmp_path):
    from dace.transformation.dataflow import MapFusion, MapTiling
    from dace.transformation.interstate import StateFusion

    sdfg = axpy.to_sdfg()
    untouched = copy.deepcopy(sdfg)
    assert sdfg.apply_transformations([MapFusion, StateFusion]) == 0
    assert sdfg.apply_transformations(MapTiling, options={"tile_sizes": (16,)}) == 1
    sdfg.simplify()
    sdfg.save(tmp_path / "axpy.sdfgz")
    assert ("i_tile" in str(sdfg._graph), "i_tile" in str(untouched._graph)) == (True, False)
    for run in (sdfg, sdfg.compile(), dace.SDFG.from_file(tmp_path / "axpy.sdfgz")):
        for size in (1, 50):
            x, y = random(size), np.ones(size)
            run(a=2.0, x=x, y=y, N=size)
            np.testing.assert_allclose(y, 2 * x + 1)


def test_a_name_that_triode_lacks_is_refused():
    with pytest.raises(AttributeError, match="no 'dace.vector'"):
        dace.vector


def test_strides_out_axes_and_flat():
    @dace.program
    def rearranged(a: dace.float64[2, 3]):
        padded = dace.ndarray((2, 3), dace.float64, strides=(2, 8))
        padded[:] = a
        return padded, np.tensordot(a, a, 0, out_axes=[3, 2, 1, 0]), a.T.flat

    a = random(6).reshape(2, 3)
    padded, product, flat = rearranged(a)
    assert padded.strides == (16, 64) and np.array_equal(padded, a)
    assert np.array_equal(product, np.tensordot(a, a, 0).T) and np.array_equal(flat, a.T.ravel())


def test_a_script_runs_unchanged(tmp_path):
    script = tmp_path / "blend.py"
    script.write_text(BLEND.replace("@dace.program", "@dace") + "    raise SystemExit(sys.argv[1])")
    done = subprocess.run(
        [sys.executable, "-m", "triode", script, "bye"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (1, f"{script} 10000.0\n", "bye\n")


def test_the_needless_transformations_are_those_of_the_manual():
    page = (Path(__file__).parents[2] / "docs/dace-transformations.md").read_text()
    rows = re.findall(r"^\| ([\w, ]+) \| needless", page, re.M)
    assert {name for row in rows for name in row.split(", ")} == NEEDLESS
