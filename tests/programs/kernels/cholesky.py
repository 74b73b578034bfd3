"""Cholesky factorisation in place, then forward substitution: triangular loops."""

import numpy as np


def kernel(A, b):
    n = A.shape[0]
    for j in range(n):
        A[j, j] = np.sqrt(A[j, j] - A[j, :j] @ A[j, :j])
        for i in range(j + 1, n):
            A[i, j] = (A[i, j] - np.dot(A[i, :j], A[j, :j])) / A[j, j]
    y = np.empty_like(b)
    for i in range(n):
        y[i] = (b[i] - A[i, :i] @ y[:i]) / A[i, i]
    return y


def inputs(n):
    rng = np.random.default_rng(7)
    root = rng.random((n, n))
    return root @ root.T + n * np.eye(n), rng.random(n)
