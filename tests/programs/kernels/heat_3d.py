"""Explicit heat diffusion in a block: a seven-point stencil on swapped buffers."""

import numpy as np


def kernel(u, v, rate, steps):
    for _ in range(steps):
        around = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
        around += u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
        v[1:-1, 1:-1, 1:-1] = (1 - 6 * rate) * u[1:-1, 1:-1, 1:-1] + rate * around
        u, v = v, u
    return u


def inputs(n, steps=5):
    u = np.random.default_rng(2).random((n, n, n))
    return u, u.copy(), 0.1, steps
