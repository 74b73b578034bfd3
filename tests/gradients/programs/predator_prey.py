"""The misfit of the Lotka-Volterra equations, solved by a Runge-Kutta method."""

import numpy as np


def rates(p, x, y):
    return p[0] * x - p[1] * x * y, p[2] * x * y - p[3] * y


def advance(p, x, y):
    h = 0.001
    a, b = rates(p, x, y)
    c, d = rates(p, x + h / 2 * a, y + h / 2 * b)
    e, f = rates(p, x + h / 2 * c, y + h / 2 * d)
    g, k = rates(p, x + h * e, y + h * f)
    return x + h / 6 * (a + 2 * c + 2 * e + g), y + h / 6 * (b + 2 * d + 2 * f + k)


def kernel(p, observed):
    x, y, misfit = 1.0, 0.5, 0.0
    for seen in observed:
        x, y = advance(p, x, y)
        misfit += (x - seen) ** 2
    return misfit


def in_jax(jax, jnp, wrap):
    def kernel(p, observed):
        def step(state, seen):
            x, y = advance(p, *state)
            return (x, y), (x - seen) ** 2

        return jax.lax.scan(wrap(step), (1.0, 0.5), observed)[1].sum()

    return kernel


def inputs(large=False):
    count = 200_000 if large else 50
    return np.array([1.1, 0.4, 0.1, 0.4]), 2 + np.sin(np.arange(count) / 1000)
