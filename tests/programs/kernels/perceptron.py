"""The forward pass of a small network, in single precision."""

import numpy as np


def dense(x, weights, bias):
    return np.maximum(x @ weights + bias, 0)


def kernel(x, w1, b1, w2, b2):
    return dense(dense(x, w1, b1), w2, b2)


def inputs(n):
    rng = np.random.default_rng(10)
    shapes = (n, n), (n, 2 * n), (2 * n,), (2 * n, n), (n,)
    return tuple(rng.standard_normal(shape, dtype=np.float32) for shape in shapes)
