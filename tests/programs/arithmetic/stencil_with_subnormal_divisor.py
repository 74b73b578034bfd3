"""Dividing by a tiny squared spacing in float32 stays finite when the numerator is tiny too."""

import numpy as np


def kernel(u, h2, step, n):
    for _ in range(n):
        u[1:-1] = u[1:-1] + step * (u[2:] - 2 * u[1:-1] + u[:-2]) / h2


def inputs():
    return np.random.default_rng(69).uniform(1e6, 2e6, 50000).astype(np.float32), 1e-39, 2.5e-40, 3
