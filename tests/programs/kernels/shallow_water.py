"""Linear shallow-water waves on a staggered grid, with differences taken by helpers."""

import numpy as np

GRAVITY = 9.81
DT, DX = 0.01, 1.0


def ddx(f):
    return (f[1:, :] - f[:-1, :]) / DX


def ddy(f):
    return (f[:, 1:] - f[:, :-1]) / DX


def kernel(height, depth, steps):
    n, m = height.shape
    u = np.zeros((n + 1, m))
    v = np.zeros((n, m + 1))
    for _ in range(steps):
        u[1:-1, :] -= GRAVITY * DT * ddx(height)
        v[:, 1:-1] -= GRAVITY * DT * ddy(height)
        height -= DT * depth * (ddx(u) + ddy(v))
    return u, v


def inputs(n, steps=4):
    rng = np.random.default_rng(2)
    return rng.random((n, n)), 1 + rng.random((n, n)), steps
