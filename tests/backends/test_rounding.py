"""NumPy's bits where it fixes them, and errors of its order where it does not."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from arithmetic import check_exact_results, check_last_place, elementary
from oracle import agree, assert_same

import triode


def normal(shape, dtype="float64"):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(shape) * 10.0 ** rng.integers(-3, 4, shape)
    return (values + 1j * rng.standard_normal(shape) if dtype[0] == "c" else values).astype(dtype)


def vector_sums(a):
    return a.sum(), (a + a[::-1]).sum(), np.sum(a, initial=0.3), (a - a.sum()).sum(), a[::3].sum()


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_a_sum_follows_numpys_tree(dtype):
    compiled = triode.jit(vector_sums)
    for length in (1, 3, 7, 8, 9, 65, 127, 128, 129, 1025, 5003, 300_007):
        a = normal(length, dtype)
        assert_same(compiled(a), vector_sums(a), f"length {length}", exact=True)


def matrix_sums(a):
    return a.sum(), a.sum(0), a.sum(1), (a - a[:1]).sum(), (a * a).T.sum(0), a.prod(1)


@pytest.mark.parametrize("mode", ["interpreter", "cpu"])
@pytest.mark.parametrize("shape", [(140, 150), (300, 1), (300, 3), (300, 9)])
def test_each_axis_is_summed_in_numpys_order(shape, mode):
    agree(matrix_sums, lambda: (normal(shape),), mode, exact=True)


def test_runs_of_axes_are_summed_in_numpys_order():
    def sums(a):
        return a.sum((0, 2)), a.sum((1, 2)), a.sum((0, 1)), a.sum(1), a[a > 0].sum()

    agree(sums, lambda: (normal((30, 41, 133), "float32"),), exact=True)


def loops_in_order(a, b):
    c, y, total = np.zeros((len(a), len(b))), np.zeros(len(a)), 0.0
    for i in range(len(a)):
        for j in range(len(b)):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[j, k]
    for i in range(len(a)):
        for k in range(a.shape[1]):
            y[i] -= a[i, k] * b[0, k]
    for i in range(len(a)):
        for k in range(a.shape[1]):
            if a[i, k] > 0:
                total += np.sqrt(a[i, k]) / (1 + b[1, k] * b[1, k])
    return c, y, total


def test_a_users_loops_add_in_their_own_order():
    agree(loops_in_order, lambda: (normal((37, 43)), normal((41, 43))), exact=True)


def test_alternating_sums_and_differences_of_products_are_not_fused():
    def butterflies(a, b, c):
        out = np.empty_like(a)
        for i in range(len(a)):
            out[i, 0] = a[i, 0] * b[i, 0] - c[i, 0]
            out[i, 1] = a[i, 1] * b[i, 1] + c[i, 1]
        return out

    agree(butterflies, lambda: tuple(normal((3, 1000, 2))), exact=True)


CHAOS = """
import hashlib, numpy as np, triode

def simulate(x, steps):
    for _ in range(steps):
        x[:] = 0.97 * (3.9 * x * (1 - x)) + 0.03 * x.mean()
    return x

x = np.random.default_rng(0).random(200_003)
compiled = triode.jit(simulate)(x.copy(), 60)
print(hashlib.sha256(compiled).hexdigest(), hashlib.sha256(simulate(x, 60)).hexdigest())
"""


def test_a_chaotic_simulation_has_numpys_bits_on_any_number_of_threads(tmp_path):
    (tmp_path / "chaos.py").write_text(CHAOS)
    digests = set()
    for count in ("1", "2", "7", "64"):
        variables = os.environ | {"TRIODE_THREADS": count}
        digests |= set(
            subprocess.check_output([sys.executable, tmp_path / "chaos.py"], env=variables).split()
        )
    assert len(digests) == 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_elementary_functions_are_within_one_unit_in_the_last_place(dtype):
    x, y, found = check_last_place(dtype)
    # The interpreter computes them one by one, as constant folding does.
    alone = triode.jit(elementary, backend="interpreter")(x[:1500], y[:1500])
    assert_same(alone, {name: values[:1500] for name, values in found.items()}, exact=True)


def test_a_constant_a_scalar_and_a_lane_agree():
    def differences(x, p):
        return np.cos(x) - np.cos(0.7), np.tanh(x) - np.tanh(x[0]), x**2.5 - x**p, x**p - x[0] ** p

    for difference in triode.jit(differences)(np.full(1001, 0.7), 2.5):
        assert not difference.any()


def test_results_that_can_be_represented_are_exact():
    check_exact_results()


def test_every_store_to_single_precision_rounds():
    def pairs(a, t):
        out = np.zeros((a.shape[1], 2), np.float32)
        for j in range(len(out)):
            for k in range(2):
                for i in range(3):
                    out[j, k] += a[i, j] * t[i, k]
        return out

    for n in range(1001, 1008):
        agree(pairs, lambda n=n: (normal((3, n), "float32"), normal((3, 2))), exact=True)


def test_math_calls_the_c_library():
    def functions(x):
        out = np.empty((len(x), 4))
        for i in range(len(x)):
            out[i] = math.sin(x[i]), math.exp(x[i]), math.log(x[i]), float(x[i]) ** 3
        return out

    agree(functions, lambda: (np.random.default_rng(0).uniform(0.1, 9, 5000),), exact=True)


def test_long_single_precision_products_are_as_accurate_as_blas():
    def products(x, tall):
        return x @ x, tall.T @ x, x @ tall, tall.T @ tall, np.einsum("i,ij->j", x, tall)

    x, tall = np.full(2_000_000, 1.1, np.float32), np.full((2_000_000, 3), 0.7, np.float32)
    true = products(x.astype(np.float64), tall.astype(np.float64))
    for found, wanted in zip(triode.jit(products)(x, tall), true, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-5)


def test_the_terms_of_many_sums_in_order_are_set_aside_just_once(tmp_path):
    totals = [f"s{k}" for k in range(16)]
    starts = "  ".join(f"temp {s}: f64  {s} = 0.0" for s in totals)
    updates = "  ".join(f"{s} = {s} + exp(x[i] + {k}.5)" for k, s in enumerate(totals))
    (tmp_path / "sums.tir").write_text(f"""program sums(N: index, x: f64[N]) strict {{
      {starts}
      loop (i in 0:N) {{ {updates} }}
      return numpy({" + ".join(totals)})
    }}""")
    steps = triode.load(tmp_path / "sums.tir").optimize()
    assert sum(step.startswith("TermSplitting") for step in steps) == 1
