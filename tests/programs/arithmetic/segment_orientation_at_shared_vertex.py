"""A segment's own end point lies on it: the orientation test gives 0."""

import numpy as np


def side(ax, ay, bx, by, px, py):
    d = (bx - ax) * (py - ay) - (by - ay) * (px - ax)
    return 1 if d > 0 else -1 if d < 0 else 0


def kernel(a, b, p):
    out = np.zeros(len(a), np.int64)
    for i in range(len(a)):
        out[i] = side(a[i, 0], a[i, 1], b[i, 0], b[i, 1], p[i, 0], p[i, 1])
    return out


def inputs():
    a, b = np.random.default_rng(5).random((2, 5000, 2))
    return a, b, b.copy()
