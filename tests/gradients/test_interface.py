"""grad, value_and_grad, vjp, jvp, stop_gradient and custom_vjp, as a user of JAX expects them."""

import collections
import ctypes
import ctypes.util
import dataclasses
import functools
import gc
import os

import numpy as np
import pytest
import scipy.special
from derivatives import assert_gradient
from numpy.testing import assert_allclose, assert_array_equal

import triode

QUICK = {"backend": "interpreter"}
X = np.linspace(0.2, 1.4, 7)
Layer = collections.namedtuple("Layer", "weights bias")


def cubes(x, scale=2.0, *, shift=0.0):
    return np.sum(scale * (x + shift) ** 3)


def test_arguments_by_position_keyword_and_default():
    assert_allclose(triode.grad(cubes)(X), 6 * X**2)
    assert_allclose(triode.grad(cubes, 1, **QUICK)(X, shift=1.0), np.sum((X + 1) ** 3))
    value, (by_scale, by_x) = triode.value_and_grad(cubes, (-1, 0), **QUICK)(scale=3.0, x=X)
    assert_allclose([value, by_scale], [cubes(X, 3.0), np.sum(X**3)])
    assert_allclose(by_x, 9 * X**2)


def test_a_gradient_has_the_type_of_its_argument():
    for dtype in (np.float16, np.float32, np.float64):
        gradient = triode.grad(cubes)(X.astype(dtype))
        assert gradient.dtype == dtype
        assert_allclose(gradient, 6 * X**2, rtol=20 * np.finfo(dtype).eps)
    assert type(triode.grad(cubes, **QUICK)(0.5)) is np.float64
    assert triode.grad(cubes, **QUICK)(np.zeros((0, 3))).shape == (0, 3)
    assert_allclose(
        triode.grad(cubes, **QUICK)(np.broadcast_to(X[::-2], (2, 4))), [6 * X[::-2] ** 2] * 2
    )


def test_library_and_jitted_functions_and_methods():
    @dataclasses.dataclass
    class Model:
        rate: float

        def loss(self, x):
            return np.exp(self.rate * x).sum()

    assert triode.grad(np.sin, **QUICK)(0.0) == 1
    assert_allclose(triode.grad(triode.jit(cubes), **QUICK)(X), 6 * X**2)
    assert_allclose(triode.grad(functools.partial(cubes, shift=1.0), **QUICK)(X), 6 * (X + 1) ** 2)
    assert_allclose(triode.grad(Model(2.0).loss, **QUICK)(X), 2 * np.exp(2 * X))
    assert_allclose(
        triode.grad(lambda x, model: model.loss(x), **QUICK)(X, Model(3.0)), 3 * np.exp(3 * X)
    )


def test_nested_arguments():
    def loss(parameters, x):
        for layer in parameters["layers"]:
            x = layer.weights * x + layer.bias
        return parameters["scales"][0] * x.sum() + parameters["scales"][1] ** 2

    given = {
        "layers": [Layer(X, 0.5), Layer(2 * X, 1.0)],
        "scales": [3.0, 4.0],
        "unused": (None, X),
    }
    gradient = triode.grad(loss, **QUICK)(given, X)
    first, second = gradient["layers"]
    assert type(first) is Layer and gradient["unused"][0] is None
    assert_allclose(first.weights, 6 * X**2)
    assert_allclose([first.bias, second.bias], [6 * X.sum(), 21])
    assert_allclose(gradient["scales"], [np.sum(2 * X * (X**2 + 0.5) + 1), 8])
    assert_array_equal(gradient["unused"][1], 0 * X)


def test_a_gradient_outlives_its_twin():
    first, second = triode.grad(cubes, **QUICK), triode.grad(cubes, **QUICK)
    del first
    gc.collect()
    assert_allclose(second(X), 6 * X**2)


def test_a_dataclass_as_an_argument():
    @dataclasses.dataclass
    class Line:
        slope: np.ndarray
        offset: float

        def __call__(self, x):
            return self.slope @ x + self.offset

    gradient = triode.grad(lambda line: line(X) ** 2, **QUICK)(Line(0 * X, 1.5))
    assert type(gradient) is Line and gradient.offset == 3
    assert_allclose(gradient.slope, 3 * X)


def test_auxiliary_results():
    def loss(x):
        return np.sum(x**2), {"count": len(x), "doubled": 2 * x}

    gradient, extra = triode.grad(loss, has_aux=True, **QUICK)(X)
    (value, _), again = triode.value_and_grad(loss, has_aux=True, **QUICK)(X)
    assert extra["count"] == 7 and value == np.sum(X**2)
    assert_allclose([gradient, again, extra["doubled"]], [2 * X] * 3)
    assert triode.jvp(loss, (X,), (X,), has_aux=True, **QUICK)[2]["count"] == 7
    assert triode.vjp(loss, X, has_aux=True, **QUICK)[2]["count"] == 7


def test_complex_numbers_follow_jax():
    z = 3 + 4j
    assert triode.grad(lambda z: z.real**2 + z.imag**2, **QUICK)(z) == 6 - 8j
    assert_allclose(triode.grad(np.sin, holomorphic=True, **QUICK)(z), np.cos(z))
    assert_allclose(triode.vjp(lambda z: z * z, z, **QUICK)[1](1j), [2j * z])
    assert_allclose(triode.vjp(lambda x: x * z, 2.0, **QUICK)[1](1j), [-4])
    assert_allclose(triode.jvp(np.conj, (z,), (1j,), **QUICK), [3 - 4j, -1j])


def test_jvp_and_vjp_of_structures():
    def both(a, b):
        return {"product": a * b, "rest": (a.sum(), len(a))}

    value, tangent = triode.jvp(both, (X, 2.0), (np.ones(7), 1.0), **QUICK)
    assert_allclose(tangent["product"], 2 + X)
    assert value["rest"] == (X.sum(), 7) and tangent["rest"] == (7, 0)
    _, pullback = triode.vjp(both, X, 2.0, **QUICK)
    for weight in (1.0, 5.0):
        by_a, by_b = pullback({"product": X, "rest": (weight, None)})
        assert_allclose(by_a, 2 * X + weight)
        assert_allclose(by_b, X @ X)


def test_derivatives_nest():
    gradient = triode.grad(cubes, **QUICK)
    assert triode.grad(triode.grad(gradient), **QUICK)(0.0) == 12
    assert_allclose(triode.jvp(gradient, (X,), (X,), **QUICK)[1], 12 * X**2)
    assert_allclose(triode.grad(lambda x: gradient(x) @ X, **QUICK)(X), 12 * X**2)
    assert_allclose(triode.grad(lambda x: triode.jvp(cubes, (x,), (X,))[1], **QUICK)(X), 12 * X**2)
    # The inner derivative must not take the outer variable for its own.
    assert triode.grad(lambda x: x * triode.grad(lambda y: x + y)(x), **QUICK)(3.0) == 1


def test_a_hessian_vector_product_through_a_time_loop():
    def loss(u, steps):
        u = u.copy()
        for _ in range(steps):
            u[1:-1] += 0.1 * np.sin(u[2:] - u[:-2])
        return np.sum(u**3)

    gradient = triode.grad(loss)
    direction = np.cos(X)
    expected = (gradient(X + 1e-6 * direction, 40) - gradient(X - 1e-6 * direction, 40)) / 2e-6
    for product in (
        triode.jvp(lambda u, n=40: gradient(u, n), (X,), (direction,))[1],
        triode.grad(lambda u, n: gradient(u, n) @ direction)(X, 40),
    ):
        assert_allclose(product, expected, rtol=1e-6)


def test_a_descent_and_a_jacobian_within_compiled_code():
    @triode.jit
    def descend(x, steps):
        for _ in range(steps):
            x = x - 0.25 * triode.grad(lambda x: np.sum((x - 1) ** 2))(x)
        return x

    @triode.jit
    def jacobian(x):
        y, pullback = triode.vjp(lambda x: np.cumprod(np.sin(x)), x)
        x[:] = 0
        rows = np.empty((len(y), len(x)))
        for k in range(len(y)):
            rows[k] = pullback(np.eye(len(y))[k])[0]
        return rows

    assert_allclose(descend(X, 3), 1 + (X - 1) / 8)
    assert_allclose(jacobian(X.copy()), np.tril(np.outer(np.cumprod(np.sin(X)), 1 / np.tan(X))))


def test_stop_gradient_holds_at_every_level():
    def loss(x):
        return x * x * triode.stop_gradient({"x": x})["x"]

    assert loss(2.0) == triode.jit(loss)(2.0) == 8
    assert triode.grad(loss, **QUICK)(2.0) == 8 == triode.jvp(loss, (2.0,), (1.0,), **QUICK)[1]
    assert triode.grad(triode.grad(loss), **QUICK)(2.0) == 4


@functools.partial(triode.custom_vjp, nondiff_argnums=(0,))
def clipped(limit, x):
    return x


clipped.defvjp(lambda limit, x: (x, None), lambda limit, _, g: (np.clip(g, -limit, limit),))


@triode.custom_vjp
def root(a, guess):
    """By Newton's method. The rule is that of the implicit function."""
    x = guess
    while abs(x * x - a) > 1e-15 * a:
        x = (x + a / x) / 2
    return x


def root_forward(a, guess):
    x = root(a, guess)
    return x, x


def root_backward(x, g):
    return g / (2 * x), None


root.defvjp(root_forward, root_backward)

SINH = ctypes.CDLL(ctypes.util.find_library("m")).sinh
SINH.argtypes, SINH.restype = [ctypes.c_double], ctypes.c_double


def test_custom_rules():
    assert root(9.0, 1.0) == triode.jit(lambda a: root(a, 1.0))(9.0) == 3
    # The loop does not run at all from this guess.
    assert triode.grad(root, (0, 1), **QUICK)(9.0, 3.0) == (1 / 6, 0)
    assert_allclose(triode.grad(triode.grad(lambda a: root(a, 3.0)), **QUICK)(9.0), -1 / 108)
    assert_allclose(triode.grad(lambda x: cubes(clipped(3.0, x)))(X), np.minimum(6 * X**2, 3))


def test_a_custom_rule_in_a_loop_with_checkpoints():
    def loss(x, steps):
        for _ in range(steps):
            x = 2 * np.sin(clipped(1.5, x))
        return x.sum()

    slope, trail = np.ones(7), [X]
    for _ in range(9):
        trail.append(2 * np.sin(trail[-1]))
    for x in trail[-2::-1]:
        slope = np.clip(2 * np.cos(x) * slope, -1.5, 1.5)
    assert_allclose(triode.grad(loss)(X, 9), slope)


def test_a_call_of_c_needs_a_rule():
    def loss(x):
        return SINH(x) + SINH(2 * x)

    with pytest.raises(
        triode.CompileError,
        match=r"(?s)test_interface.py:\d+:16.*'c_call' has no rule.*custom_vjp.*:26: note",
    ):
        triode.grad(loss)(1.0)
    wrapped = triode.custom_vjp(lambda x: SINH(x))
    wrapped.defvjp(lambda x: (SINH(x), x), lambda x, g: (g * np.cosh(x),))
    assert_allclose(triode.grad(wrapped)(1.0), np.cosh(1))
    assert_allclose(triode.grad(lambda x: x * SINH(triode.stop_gradient(x)))(1.0), np.sinh(1))


def noisy(x, tally, rng, steps):
    for step in range(steps):
        x = np.sin(x) * rng.normal(1, 0.1, len(x)) + 0.01 * np.random.random()
        tally += 1
        if step % 400 == 0:
            print("step", step)
    return np.sum(x)


@pytest.mark.parametrize("way", ["grad", "vjp"])
def test_effects_happen_once(way, capsys):
    def observed(function):
        np.random.seed(1)
        tally, rng = np.zeros(2), np.random.default_rng(2)
        result = function(np.linspace(0, 1, 2000), tally, rng, 801)
        return result, (tally.tolist(), rng.random(), np.random.random(), capsys.readouterr().out)

    def by_vjp(x, *rest):
        value, pullback = triode.vjp(lambda x: noisy(x, *rest), x)
        x[:] = 0
        return value, pullback(1.0)[0]

    value, effects = observed(noisy)
    tight = triode.value_and_grad(noisy, recipe=["Checkpoint(memory=1)"])
    (ours, gradient), our_effects = observed(tight if way == "grad" else by_vjp)
    assert our_effects == effects
    assert_allclose(ours, value)
    stored = triode.grad(noisy, recipe=["Checkpoint(memory=0)"])
    assert_allclose(gradient, observed(stored)[0], rtol=1e-12)


def test_a_write_to_the_argument_happens_once():
    def loss(x):
        x *= x
        return x.sum()

    x = X.copy()
    assert_allclose(triode.grad(loss, **QUICK)(x), 2 * X)
    assert_array_equal(x, X * X)
    assert_allclose(triode.grad(lambda a, b: a @ b, **QUICK)(X, X), X)


def test_draws_are_reparametrised():
    def loss(mean, width, rng):
        return (
            rng.normal(mean, width)
            + rng.uniform(0, width)
            + rng.lognormal(mean)
            + rng.exponential(width)
        )

    draws = np.random.default_rng(5)
    z, u, log, e = draws.normal(), draws.random(), draws.lognormal(0.5), draws.exponential()
    assert_allclose(
        triode.grad(loss, (0, 1))(0.5, 2.0, np.random.default_rng(5)), [1 + log, z + u + e]
    )


def halve(a, limit):
    """Its depth depends on data, and it writes to its argument."""
    if a[0] < limit:
        return a[0] * limit
    a[:] = np.sin(a) * a[::-1] / 2
    return a[1] * halve(a, limit) + limit


def test_recursion():
    assert_gradient(lambda a, limit: halve(a, limit) + a.sum(), (X[::-1] + 1, 0.01))


def test_zero_beats_nan_in_a_product_of_matrices():
    data = np.random.default_rng(0).normal(size=(20, 16))
    data[3] = np.nan
    weights, kept = np.ones((16, 14)), ~np.isnan(data[:, :1])
    gradient = triode.grad(lambda w: np.where(kept, data @ w, 0).sum())(weights)
    assert_allclose(gradient, np.nansum(data, 0)[:, None] * weights)
    assert_array_equal(triode.grad(np.linalg.norm)(0 * X), 0 * X)


def test_ties_share_evenly():
    x = np.array([1.0, 3.0, 3.0, 3.0, 0.0])
    assert_allclose(triode.grad(np.max, **QUICK)(x), [0, 1 / 3, 1 / 3, 1 / 3, 0])
    assert_allclose(triode.grad(np.median, **QUICK)(x), [0, 1 / 3, 1 / 3, 1 / 3, 0])
    assert_array_equal(
        triode.grad(lambda x: np.sum(abs(x) + np.maximum(x, 1)), **QUICK)(x), [1.5, 2, 2, 2, 0]
    )


@pytest.mark.parametrize("combine", [np.maximum, np.minimum, np.multiply])
def test_nested_loops_that_reduce_into_one_number(combine):
    def total(a):
        result = np.float64(0.1)
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                result = combine(result, a[i, j])
        return result

    a = np.random.default_rng(0).normal(size=(14, 15))
    expected = total(a) / a if combine is np.multiply else a == total(a)
    assert_allclose(triode.grad(total)(a), expected)


def test_an_exception_is_the_functions_own():
    with pytest.raises(IndexError):
        triode.grad(lambda x, k: x[k].sum())(X, np.array([9]))


def reads_the_environment(x):
    print(os.getenv("HOME"))
    return x.sum()


def scribbles(a, b):
    a[0] = 0
    return a @ b


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: triode.grad(cubes)(np.arange(3)), TypeError, "not integers"),
        (lambda: triode.grad(cubes)(2), TypeError, "not integers"),
        (lambda: triode.grad(cubes)("x"), TypeError, "arrays and numbers"),
        (lambda: triode.grad(np.sin)(X), TypeError, "one number"),
        (lambda: triode.grad(lambda x: (x, x))(1.0), TypeError, "one number"),
        (lambda: triode.grad(lambda x: 1j * x)(1.0), TypeError, "holomorphic"),
        (lambda: triode.grad(lambda x: int(x))(1.0), TypeError, "floating-point result"),
        (lambda: triode.grad(cubes, 2)(X), TypeError, "argnums"),
        (lambda: triode.grad(cubes, (0, 0))(X), ValueError, "twice"),
        (lambda: triode.grad(cubes, has_aux=True)(X), TypeError, "pair"),
        (lambda: triode.grad(3), TypeError, "takes a function"),
        (lambda: triode.grad(cubes, fallback=True), ValueError, "whole function"),
        (lambda: triode.jvp(cubes, X, X), TypeError, "tuples or lists"),
        (lambda: triode.jvp(cubes, (X,), (X[1:],)), ValueError, "shape"),
        (lambda: triode.jvp(cubes, (X,), (X, X)), TypeError, "structure"),
        (lambda: triode.vjp(np.sin, X)[1](1.0), ValueError, "shape"),
        (lambda: triode.grad(triode.custom_vjp(cubes))(X), AttributeError, "defvjp"),
        (
            lambda: triode.grad(reads_the_environment)(X),
            triode.CompileError,
            r"test_interface.py:\d+.*getenv",
        ),
        (
            lambda: triode.jvp(root, (9.0, 1.0), (1.0, 0.0)),
            triode.CompileError,
            "no forward derivative",
        ),
        (
            lambda: triode.grad(lambda x: x.view(np.int64).view(float).sum())(X),
            triode.CompileError,
            "seen both as",
        ),
        (
            lambda: triode.grad(lambda a: scipy.special.gammainc(a, 1.0))(2.0),
            triode.CompileError,
            "no derivative by its operand 1.*custom_vjp",
        ),
        (
            lambda: triode.grad(lambda a: np.random.beta(a, 1.0))(2.0),
            triode.CompileError,
            "'draw' has no rule",
        ),
        (lambda: triode.grad(scribbles)(*[X.copy()] * 2), triode.CompileError, "pass a copy"),
        (
            lambda: triode.grad(scribbles)((y := X.copy())[1:], y[:-1]),
            triode.CompileError,
            "pass a copy",
        ),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
