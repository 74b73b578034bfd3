"""Running totals and differences along an axis."""

import numpy as np


def _running_type(ufunc, a, dtype):
    if dtype is not None:
        return np.dtype(dtype)
    one = a.dtype.type(1)
    if ufunc is np.add or ufunc is np.multiply:
        return np.sum(one).dtype
    logical = ufunc is np.logical_and or ufunc is np.logical_or or ufunc is np.logical_xor
    if ufunc(one, one).dtype.kind == "b" and a.dtype.kind != "b" and not logical:
        raise TypeError("No loop matching the specified signature and casting was found for ufunc")
    return ufunc(one, one).dtype


def _ufunc_accumulate(ufunc, array, axis=0, dtype=None, out=None):
    a = np.asarray(array)
    if a.ndim == 0:
        raise TypeError("cannot accumulate on a scalar")
    result = a.astype(_running_type(ufunc, a, dtype))

    def scan(i):
        items = result[i]
        for k in range(1, len(items)):
            items[k] = ufunc(items[k - 1], items[k])

    np._each(a.shape[: np._axis(axis, a.ndim)], scan)
    return np._into(out, result)


def _ufunc_reduceat(ufunc, array, indices, axis=0, dtype=None, out=None):
    a = np.moveaxis(array, axis, 0)
    starts = np._integers(indices)
    if np.any((starts < 0) | (starts >= len(a))):
        raise IndexError("index out-of-bounds in reduceat")
    ends = np.append(starts[1:], len(a))
    result = a[starts].astype(_running_type(ufunc, a, dtype))

    def fold(i):
        for k in range(starts[i] + 1, ends[i]):
            result[i] = ufunc(result[i], a[k].astype(result.dtype))

    np._each(len(starts), fold)
    return np._into(out, np.ascontiguousarray(np.moveaxis(result, 0, axis)))


def cumsum(a, axis=None, dtype=None, out=None):
    return np.add.accumulate(*np._along(a, axis), dtype, out)


def cumprod(a, axis=None, dtype=None, out=None):
    return np.multiply.accumulate(*np._along(a, axis), dtype, out)


def _margin(a, value, axis):
    return np.broadcast_to(value, np._replaced(a.shape, axis, 1)) if np.ndim(value) == 0 else value


def diff(a, n=1, axis=-1, prepend=None, append=None):
    if n == 0:
        return a
    a = np.asarray(a)
    if n < 0 or a.ndim == 0:
        raise ValueError("diff requires a non-negative order, and at least one dimension")
    axis = np._axis(axis, a.ndim)
    if prepend is not None or append is not None:
        parts = [_margin(a, part, axis) for part in (prepend, a, append) if part is not None]
        a = np.concatenate(parts, axis)
    difference = np.not_equal if a.dtype.kind == "b" else np.subtract
    for _ in tuple(range(n)):
        a = difference(np._part(a, axis, 1, None), np._part(a, axis, 0, -1))
    return a


def ediff1d(ary):
    flat = np.ravel(ary)
    return flat[1:] - flat[:-1]
