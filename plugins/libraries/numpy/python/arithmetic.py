"""Products, and arithmetic made of several ufuncs."""

import numpy as np


def dot(a, b, out=None):
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.multiply(np.asarray(a), np.asarray(b), out)
    if np.ndim(a) == 1 or np.ndim(b) <= 2:
        return np.matmul(a, b, out)
    rows = np.asarray(a)[(..., *[None] * (np.ndim(b) - 1), slice(None))]
    return np.positive(np.matmul(rows, b)[..., 0, :], out)


def outer(a, b, out=None):
    return np.multiply(np.reshape(a, -1)[:, None], np.reshape(b, -1), out)


def clip(a, a_min=None, a_max=None, out=None):
    low = a if a_min is None else np.maximum(a, a_min)
    return np.positive(low, out) if a_max is None else np.minimum(low, a_max, out)


def _ufunc_outer(ufunc, a, b):
    return ufunc(np.asarray(a)[(..., *[None] * np.ndim(b))], np.asarray(b))


def _builtin_sum(items, start):
    total = start
    for item in items:
        total = total + item
    return total


def _builtin_min(items):
    if len(items) == 0:
        raise ValueError("min() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item < best else best
    return best


def _builtin_max(items):
    if len(items) == 0:
        raise ValueError("max() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item > best else best
    return best
