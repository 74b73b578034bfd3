"""A function that SciPy's solvers are given runs compiled, while SciPy drives."""

import numpy as np
import pytest
from oracle import assert_same
from scipy import integrate, optimize

import triode


def diffusion(t, u, rate):
    return rate * (np.roll(u, 1) - 2 * u + np.roll(u, -1)) + u * (1 - u)


def valley(x):
    return np.sum(10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def slope(x):
    inner = 20 * (x[1:] - x[:-1] ** 2)
    return np.append(-2 * x[:-1] * inner - 2 * (1 - x[:-1]), 0) + np.append(0, inner)


class Series:
    terms = 200

    def value(self, x):
        total = 0.0
        for k in range(1, self.terms):
            total += x * x / (k * k + x)
        return total


def evolve(u):
    return integrate.solve_ivp(diffusion, (0, 2), u, args=(0.3,)).y


def descend(u):
    return optimize.minimize(fun=valley, x0=u, jac=slope).x


def area(u):
    return integrate.quad(Series().value, 0, u[-1])[0]


@pytest.mark.parametrize(
    ("function", "callbacks"),
    [(evolve, ["diffusion"]), (descend, ["valley", "slope"]), (area, ["Series.value"])],
)
def test_the_solver_calls_compiled_code(function, callbacks):
    u, fast = np.linspace(0.1, 0.9, 6), triode.jit(function, fallback=True)
    assert_same(fast(u), function(u))
    compiled = {entry.function for entry in fast.report() if entry.variants}
    assert compiled >= set(callbacks), fast.report()


def sweep(u, rates):
    ends = []
    for rate in rates:
        solution = integrate.solve_ivp(lambda t, y: diffusion(t, y, rate), (0, 1), u)  # noqa: B023
        ends.append(solution.y[:, -1])
    return ends


def test_every_closure_of_a_sweep_is_compiled():
    arguments, fast = (
        (np.linspace(0, 1, 6), np.linspace(0, 1, 30)),
        triode.jit(sweep, fallback=True),
    )
    assert_same(fast(*arguments), sweep(*arguments))
    (caller,) = fast._whole.family._callers.values()
    assert caller.fast._variant_count > 0 and not caller.splits


def diverge(t, u):
    if t > 0.5:
        raise ValueError("too late")
    return np.sin(u) * u - u[::-1]


def test_an_exception_passes_through_the_solver():
    def run(u):
        return integrate.solve_ivp(diverge, (0, 1), u)

    with pytest.raises(ValueError, match="too late"):
        triode.jit(run, fallback=True)(np.ones(5))
