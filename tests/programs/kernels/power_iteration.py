"""The largest singular value by power iteration: matrix-vector products both ways."""

import numpy as np


def kernel(A, steps):
    v = np.ones(A.shape[1])
    for _ in range(steps):
        v = (A @ v) @ A
        v /= np.sqrt(v @ v)
    return v, np.sqrt(np.sum((A @ v) ** 2))


def inputs(n, steps=3):
    return np.random.default_rng(11).random((n + n // 2, n)), steps
