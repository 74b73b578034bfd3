"""Chains of matrix products."""

import numpy as np


def matrix_power(a, n):
    a, n = np.linalg._squares(a), np._index(n)
    if n == 1:
        return a
    if n == 0:
        identities = np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy()
        return np._arranged(identities, np._order(a))
    square = np.linalg.inv(a) if n < 0 else a.copy()
    result, left = square.copy(), abs(n) - 1
    while left > 0:
        if left % 2:
            result = result @ square
        left //= 2
        if left > 0:
            square = square @ square
    return result


def multi_dot(arrays, *, out=None):
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    result = arrays[-1]
    for a in tuple(arrays)[-2::-1]:
        result = np.dot(a, result)
    return np._into(out, result)


def matmul(x1, x2, /):
    return np.matmul(x1, x2)


def outer(x1, x2, /):
    if np.ndim(x1) != 1 or np.ndim(x2) != 1:
        raise ValueError("Input arrays must be one-dimensional")
    return np.outer(x1, x2)


def cross(x1, x2, /, *, axis=-1):
    return np.cross(x1, x2, axis=axis)


def diagonal(x, /, *, offset=0):
    return np.diagonal(x, offset, -2, -1)


def trace(x, /, *, offset=0, dtype=None):
    return np.trace(x, offset, -2, -1, dtype)


def matrix_transpose(x, /):
    return np.matrix_transpose(x)


def tensordot(x1, x2, /, *, axes=2):
    return np.tensordot(x1, x2, axes)


def vecdot(x1, x2, /, *, axis=-1):
    return np.vecdot(np.moveaxis(x1, axis, -1), np.moveaxis(x2, axis, -1))
