"""Means and spreads."""

import math

import numpy as np


def _count(a, axis):
    return math.prod([a.shape[k] for k in np._axes(axis, a.ndim)])


def _inexact(a, dtype):
    return dtype if dtype is not None else a.dtype if a.dtype.kind in "fc" else np.float64


def mean(a, axis=None, dtype=None, *, keepdims=False):
    a = np.asarray(a)
    total = np.sum(a, axis, _inexact(a, dtype), keepdims=keepdims)
    return total / _count(a, axis) if dtype is None else (total / _count(a, axis)).astype(dtype)


def var(a, axis=None, dtype=None, *, ddof=0, keepdims=False):
    a = np.asarray(a)
    deviation = a - mean(a, axis, dtype, keepdims=True)
    if deviation.dtype.kind == "c":
        deviation = np.absolute(deviation)
    total = np.sum(deviation * deviation, axis, dtype, keepdims=keepdims)
    return total / max(_count(a, axis) - ddof, 0)


def std(a, axis=None, dtype=None, *, ddof=0, keepdims=False):
    return np.sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))
