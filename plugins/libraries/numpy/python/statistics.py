"""Means, spreads and correlations."""

import numpy as np


def _population(a, axis, keepdims, where):
    """A NumPy integer, so that single precision is divided by it in double."""
    if where is None:
        return np.int64(np._count(a, axis))
    return np.sum(np.broadcast_to(where, a.shape), axis, keepdims=keepdims)


def _share(total, count):
    return (total / count).astype(total.dtype, copy=False)


def mean(a, axis=None, dtype=None, out=None, keepdims=False, *, where=None):
    a = np.asarray(a)
    if dtype is None and a.dtype == np.float16:
        return np._into(out, mean(a, axis, np.float32, None, keepdims, where=where).astype(a.dtype))
    dtype = np._inexact(a.dtype) if dtype is None else dtype
    total = np.sum(a, axis, dtype, keepdims=keepdims, where=where)
    return np._into(out, _share(total, _population(a, axis, keepdims, where)))


def _squared_magnitude(a):
    return a.real * a.real + a.imag * a.imag if a.dtype.kind == "c" else a * a


def var(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=None):
    a = np.asarray(a)
    summed_as = np._inexact(a.dtype) if dtype is None else dtype
    squares = _squared_magnitude(a - mean(a, axis, summed_as, keepdims=True, where=where))
    total = np.sum(squares, axis, dtype, keepdims=keepdims, where=where)
    freedom = _population(a, axis, keepdims, where) - ddof
    return np._into(out, _share(total, np.maximum(freedom, 0)))


def std(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=None):
    variance = var(a, axis, dtype, None, ddof, keepdims, where=where)
    return np._into(out, np.sqrt(variance).astype(variance.dtype, copy=False))


def ptp(a, axis=None, out=None, keepdims=False):
    a = np.asarray(a)
    with np.errstate(over=np._overflow_mode(a.dtype)):
        return np._into(out, np.max(a, axis, None, keepdims) - np.min(a, axis, None, keepdims))


def _align_weights(a, weights, axis):
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = np._axes(axis, a.ndim)
    if weights.shape != tuple(a.shape[k] for k in axes):
        raise ValueError("Shape of weights must be consistent with shape of a along the axis.")
    weights = weights[(..., *[None] * (a.ndim - len(axes)))]
    return np.moveaxis(weights, range(len(axes)), axes)


def average(a, axis=None, weights=None, returned=False, *, keepdims=False):
    a = np.asarray(a)
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        total = result.dtype.type(np._count(a, axis))
    else:
        weights = _align_weights(a, np.asarray(weights), axis)
        dtype = np.result_type(np._inexact(a.dtype), weights)
        total = np.sum(weights, axis, dtype, keepdims=keepdims)
        if np.any(total == 0):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        result = np.sum(np.multiply(a, weights, dtype=dtype), axis, keepdims=keepdims) / total
    return (result, np._scalar(np.full(result.shape, total))) if returned else result


def _variables(m, rowvar):
    """One row for each variable."""
    if np.ndim(m) > 2:
        raise ValueError("the observations have more than 2 dimensions")
    return np.atleast_2d(m) if rowvar or np.ndim(m) < 2 else np.transpose(m)


def cov(m, y=None, rowvar=True, bias=False, ddof=None):
    x = _variables(m, rowvar)
    if y is not None:
        other = np.atleast_2d(y)
        x = np.concatenate((x, _variables(other, rowvar or len(other) == 1)))
    if ddof is None:
        ddof = 0 if bias else 1
    x = x.astype(np.result_type(x, np.float64), copy=False)
    x = x - mean(x, 1, keepdims=True)
    return np.squeeze(x @ x.T.conj() * np.divide(1, max(x.shape[1] - ddof, 0)))


def corrcoef(x, y=None, rowvar=True):
    c = cov(x, y, rowvar)
    if c.ndim == 0:
        return c / c
    spread = np.sqrt(np.diagonal(c).real)
    c = c / spread[:, None] / spread
    for part in (c.real, c.imag) if c.dtype.kind == "c" else (c,):
        np.clip(part, -1, 1, part)
    return c
