"""A symmetric grid has a point at exactly 0, where a guard replaces the singular value."""

import numpy as np


def kernel(half, n):
    x = np.linspace(-half, half, n)
    return np.where(x == 0, 0.0, 1 / np.where(x == 0, 1.0, x))


def inputs():
    return 1.0, 201
