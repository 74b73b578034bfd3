"""A quadratic whose discriminant rounds to 0 has one root."""

import numpy as np


def kernel(a, b, c):
    d = b * b - 4 * a * c
    return np.where(d > 0, 2, np.where(d == 0, 1, 0))


def inputs():
    r = np.random.default_rng(60).uniform(1, 9, 50000)
    return np.ones(50000), -2 * r, r * r
