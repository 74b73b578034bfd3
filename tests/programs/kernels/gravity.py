"""Accelerations of point masses, from all pairs by broadcasting."""

import numpy as np


def kernel(x, y, mass, softening):
    dx = x[None, :] - x[:, None]
    dy = y[None, :] - y[:, None]
    pull = mass * (dx**2 + dy**2 + softening**2) ** -1.5
    return np.sum(pull * dx, axis=1), np.sum(pull * dy, axis=1)


def inputs(n):
    rng = np.random.default_rng(6)
    return rng.random(n), rng.random(n), rng.random(n), 0.05
