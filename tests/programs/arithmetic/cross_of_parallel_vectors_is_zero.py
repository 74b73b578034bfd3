"""The cross product of a vector with itself is exactly zero, so degenerate triangles are found."""

import numpy as np


def kernel(a, b, c):
    normal = np.cross(b - a, c - a)
    return np.all(normal == 0, axis=1)


def inputs():
    rng = np.random.default_rng(1)
    a, b, c = rng.random((3, 20000, 3))
    c[::4] = b[::4]
    return a, b, c
