"""A small whole-number matrix with proportional rows has determinant 0."""

import numpy as np


def kernel(ms):
    return np.linalg.det(ms) == 0, np.linalg.slogdet(ms)[0]


def inputs():
    return (np.array([[[1, b], [k, k * b]] for b in (1, 2, 4) for k in range(2, 10)], float),)
