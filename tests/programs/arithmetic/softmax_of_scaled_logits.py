"""Subtracting the row maximum makes a very sharp softmax safe."""

import numpy as np


def kernel(x, beta):
    z = x * beta
    e = np.exp(z - z.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def inputs():
    return np.random.default_rng(6).standard_normal((500, 200)).astype(np.float32), 1e10
