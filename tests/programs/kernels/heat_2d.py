"""Explicit heat diffusion on a plate: a five-point stencil in a time loop."""

import numpy as np


def kernel(u, v, rate, steps):
    for _ in range(steps):
        v[1:-1, 1:-1] = u[1:-1, 1:-1] + rate * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
        u, v = v, u
    return u


def inputs(n, steps=5):
    u = np.random.default_rng(1).random((n, n + n // 3))
    return u, u.copy(), 0.2, steps
