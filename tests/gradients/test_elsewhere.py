"""Gradients from the driver, in exported libraries, and on ranks."""

import subprocess

import numpy as np
import pytest
from built import BUILD
from numpy.testing import assert_allclose
from oracle import FDTD, load
from ranks import HAS_MPI, mpirun

import triode

HEAT = """
import numpy as np
import triode


@triode.custom_vjp
def damped(x):
    return x


damped.defvjp(lambda x: (x, None), lambda _, g: (0.5 * g,))


def heat(u, rate, steps):
    for _ in range(steps):
        inner = u[1:-1, 1:-1]
        inner += rate * np.tanh(u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] - 3 * inner)
    if u[1, 1] > 100:
        return 0
    return damped(np.sum(u**2)) * triode.stop_gradient(rate)
"""
needs_mpi = pytest.mark.skipif(not HAS_MPI, reason="Triode was built without MPI")


@pytest.fixture
def heat(tmp_path):
    """The options that name the program and its inputs, and the outputs that are expected."""
    (tmp_path / "heat.py").write_text(HEAT)
    u = np.random.default_rng(0).normal(size=(21, 18))
    np.savez(tmp_path / "in.npz", u=u)
    value, slopes = triode.value_and_grad(load(tmp_path / "heat.py").heat, (0, 1))(u, 0.1, 30)
    expected = {"u": u, "__return_0": value, "__return_1": slopes[0], "__return_2": slopes[1]}
    options = ["--entry", "heat", "-i", tmp_path / "in.npz", "-D", "rate=0.1", "-D", "steps=30"]
    return [tmp_path / "heat.py", *options], expected


def assert_outputs(done, path, expected):
    assert done.returncode == 0, done.stderr
    outputs = dict(np.load(path))
    assert outputs.keys() == expected.keys()
    for name, value in expected.items():
        assert_allclose(outputs[name], value, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-O0",
        "--backend interpreter --verify",
        *(pytest.param(o, marks=needs_mpi) for o in ("--ranks 3", "--ranks 2x2", "--ranks 2 -O0")),
    ],
)
def test_run(options, heat, triode_cli, tmp_path):
    program, expected = heat
    done = triode_cli(
        "run", *program, "--grad", "u,rate", *options.split(), "-o", tmp_path / "out.npz"
    )
    assert_outputs(done, tmp_path / "out.npz", expected)


@pytest.mark.parametrize("optimised", [False, True])
def test_a_gradient_is_saved_and_read_back(optimised, heat, triode_cli, tmp_path):
    (source, _, _, *inputs), expected = heat
    command = ["opt", "--auto"] if optimised else ["compile", "-O0"]
    done = triode_cli(
        *command, source, "--entry", "heat", *inputs, "--grad", "u,rate", "-o", tmp_path / "g.tir"
    )
    assert done.returncode == 0, done.stderr
    done = triode_cli("run", tmp_path / "g.tir", *inputs, "-o", tmp_path / "out.npz")
    assert_outputs(done, tmp_path / "out.npz", expected)


def test_the_gradient_of_a_graph(triode_cli, tmp_path):
    text = """program p(N: index, x: f64[N]) {
      temp s: f64
      s = 1.0
      reduce (i in 0:N) { s *= x[i] }
      return numpy(s)
    }"""
    (tmp_path / "p.tir").write_text(text)
    np.save(tmp_path / "x.npy", [2.0, 0.0, 5.0])
    done = triode_cli("run", "p.tir", "-i", "x=x.npy", "--grad", "x", "-o", "out.npz", cwd=tmp_path)
    assert_outputs(
        done, tmp_path / "out.npz", {"x": [2, 0, 5], "__return_0": 0, "__return_1": [0, 10, 0]}
    )


def test_nested_reductions_share_a_tie_as_one(triode_cli, tmp_path):
    text = """program p(N: index, x: f64[N]) {
      temp s: f64
      s = -inf
      reduce (i in 0:N) { reduce (j in 0:N) { s max= x[i] } }
      return numpy(s)
    }"""
    (tmp_path / "p.tir").write_text(text)
    np.save(tmp_path / "x.npy", [2.0, 5.0, 5.0, 3.0])
    done = triode_cli(
        "run", "p.tir", "-i", "x=x.npy", "--grad", "x", "-O0", "-o", "out.npz", cwd=tmp_path
    )
    expected = {"x": [2, 5, 5, 3], "__return_0": 5, "__return_1": [0, 0.5, 0.5, 0]}
    assert_outputs(done, tmp_path / "out.npz", expected)


def test_explain(heat, triode_cli):
    assert "snapshots of 3032 bytes" in triode_cli("explain", *heat[0], "--grad", "u").stdout


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("rat", "did you mean 'rate'"),
        ("steps", "holds an integer"),
        ("u,u", "named twice"),
        (",", "takes the names"),
    ],
)
def test_bad_names(names, message, heat, triode_cli):
    done = triode_cli("run", *heat[0], "--grad", names)
    assert done.returncode != 0 and message in done.stderr


def test_a_result_that_is_no_number(triode_cli, tmp_path):
    (tmp_path / "f.py").write_text("def f(x):\n    return x, x\n")
    done = triode_cli("run", "f.py", "-D", "x=1.0", "--grad", "x", cwd=tmp_path)
    assert "f.py:2:5: error: a gradient needs a result that is one real" in done.stderr


CALLER = r"""
#include <stdio.h>
#include "libslope.h"

int main(void) {
  double x[] = {1, 2, 3};
  slope_result result;
  triode_error error;
  if (slope_run(3, x, 0.5, &result, &error) != 0) return 1;
  const double* by_x = result.value_1.data;
  printf("%g, %g %g, %g", result.value_0, by_x[0], by_x[2], result.value_2);
  slope_free(&result);
}
"""


def test_an_exported_library(triode_cli, tmp_path):
    (tmp_path / "f.py").write_text("def f(x, a):\n    return a * (x**2).sum()\n")
    (tmp_path / "main.c").write_text(CALLER)
    np.save(tmp_path / "x.npy", np.ones(5))
    done = triode_cli(
        "compile",
        "f.py",
        "-i",
        "x=x.npy",
        "-D",
        "a=1.0",
        "--grad",
        "x,a",
        "-o",
        "libslope.so",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    subprocess.run(
        ["cc", "main.c", "libslope.so", "-Wl,-rpath,$ORIGIN", "-o", "main"],
        cwd=tmp_path,
        check=True,
    )
    assert subprocess.check_output("./main", cwd=tmp_path, text=True) == "7, 1 3, 14"


ON_RANKS = """
import sys
import numpy as np
from oracle import FDTD, load
import triode
from triode import sharding

program = load(FDTD)
line = sharding.NamedSharding(sharding.Mesh([3], ["x"]), sharding.PartitionSpec("x"))
gradient = triode.grad(program.kernel, 6, recipe=["Checkpoint(memory=1)"])
*grids, steps = program.inputs(18, 80)
slopes = gradient(*[sharding.shard(grid, line) for grid in grids], steps)
assert slopes.local.shape == (6, 18, 18)
sharding.save(sys.argv[1], slopes)
"""


@needs_mpi
def test_a_sharded_gradient_stays_sharded(tmp_path):
    done = mpirun(3, "-c", ON_RANKS, tmp_path / "slopes.npy")
    assert done.returncode == 0, done.stderr
    program = load(FDTD)
    expected = triode.grad(program.kernel, 6)(*program.inputs(18, 80))
    assert_allclose(np.load(tmp_path / "slopes.npy"), expected, atol=1e-12 * abs(expected).max())


def test_the_demo_designs_a_lens(tmp_path):
    done = subprocess.run(
        [BUILD / "bin/triode-demo", "inverse", tmp_path / "lens.png"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("x #") == 21 and (tmp_path / "lens.png").stat().st_size > 50_000
