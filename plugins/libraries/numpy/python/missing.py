"""Reductions and scans that skip NaN."""

import numpy as np


def _filled(a, value):
    a = np.asarray(a)
    return np.where(np.isnan(a), value, a) if a.dtype.kind in "fc" else a


def nansum(a, axis=None, dtype=None, out=None, keepdims=False):
    return np.sum(_filled(a, 0), axis, dtype, out, keepdims)


def nanprod(a, axis=None, dtype=None, out=None, keepdims=False):
    return np.prod(_filled(a, 1), axis, dtype, out, keepdims)


def nancumsum(a, axis=None, dtype=None, out=None):
    return np.cumsum(_filled(a, 0), axis, dtype, out)


def nancumprod(a, axis=None, dtype=None, out=None):
    return np.cumprod(_filled(a, 1), axis, dtype, out)


def _per_present(total, count):
    if total.dtype.kind not in "fc":
        raise TypeError("If a is inexact, then dtype must be inexact")
    with np.errstate(divide="ignore", invalid="ignore"):
        return np._share(total, count)


def nanmean(a, axis=None, dtype=None, out=None, keepdims=False):
    a = np.asarray(a)
    if a.dtype.kind not in "fc":
        return np.mean(a, axis, dtype, out, keepdims)
    count = np.sum(~np.isnan(a), axis, keepdims=keepdims)
    return np._into(out, _per_present(nansum(a, axis, dtype, None, keepdims), count))


def nanvar(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False):
    a = np.asarray(a)
    if a.dtype.kind not in "fc":
        return np.var(a, axis, dtype, out, ddof, keepdims)
    deviations = (a - nanmean(a, axis, dtype, None, True)).astype(a.dtype, copy=False)
    squares = np._squared_magnitude(np.where(np.isnan(a), 0, deviations))
    freedom = np.sum(~np.isnan(a), axis, keepdims=keepdims) - ddof
    variance = _per_present(np.sum(squares, axis, dtype, None, keepdims), freedom)
    return np._into(out, np._where(freedom > 0, variance, np.nan))


def nanstd(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False):
    return np._into(out, np.sqrt(nanvar(a, axis, dtype, None, ddof, keepdims)))


def _searchable(a, axis, worst):
    if np.size(a) > 0 and np.any(np.all(np.isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return _filled(a, worst)


def nanargmax(a, axis=None, out=None, *, keepdims=False):
    return np.argmax(_searchable(a, axis, -np.inf), axis, out, keepdims=keepdims)


def nanargmin(a, axis=None, out=None, *, keepdims=False):
    return np.argmin(_searchable(a, axis, np.inf), axis, out, keepdims=keepdims)
