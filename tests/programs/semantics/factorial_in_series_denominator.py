"""A factorial kept as a Python int is exact, so a Taylor series converges."""

import numpy as np


def kernel(x, terms):
    total, factorial = np.ones_like(x), 1
    for k in range(1, terms):
        factorial *= k
        total += x**k / factorial
    return total


def inputs():
    return np.linspace(0, 10, 1000), 40
