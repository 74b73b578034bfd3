"""A product minus the same product formed from a copy is exactly zero."""

import numpy as np


def kernel(a, b, c):
    return np.count_nonzero(a * b - a * c)


def inputs():
    a, b = np.random.default_rng(15).random((2, 100000))
    return a, b, b.copy()
