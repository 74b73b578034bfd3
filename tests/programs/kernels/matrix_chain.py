"""A chain of matrix products, one of them transposed."""

import numpy as np


def kernel(A, B, C, D, alpha, beta):
    D[:] = alpha * (A @ B) @ C.T + beta * D


def inputs(n):
    rng = np.random.default_rng(9)
    m = n + n // 4
    return rng.random((n, m)), rng.random((m, n)), rng.random((m, n)), rng.random((n, m)), 1.5, 0.5
