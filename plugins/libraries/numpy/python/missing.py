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


def nanmean(a, axis=None, dtype=None, out=None, keepdims=False):
    return np.mean(a, axis, dtype, out, keepdims, where=~np.isnan(a))


def nanvar(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False):
    present = ~np.isnan(a)
    variance = np.var(a, axis, dtype, None, ddof, keepdims, where=present)
    if np.asarray(a).dtype.kind in "fc":
        enough = np.sum(present, axis, keepdims=keepdims) > ddof
        variance = np._scalar(np.where(enough, variance, np.nan))
    return np._into(out, variance)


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
