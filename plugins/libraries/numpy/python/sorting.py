"""Sorting. Every kind is stable, with NaN last."""

import numpy as np


def _before(a, b):
    if a.dtype.kind == "c":
        rank_a, rank_b = [2 * np.isnan(z.real) + np.isnan(z.imag) for z in (a, b)]
        ordered = (a.real < b.real) | (~(b.real < a.real) & (a.imag < b.imag))
        return (rank_a < rank_b) | ((rank_a == rank_b) & ordered)
    return (a < b) | (np.isnan(b) & ~np.isnan(a))


def _sorted(a, axis, gives, dtype, order, *place):
    if a.dtype == np.float16:
        wide = a.astype(np.float32)
        found = _sorted(wide, axis, gives, wide.dtype if dtype == a.dtype else dtype, order, *place)
        return found.astype(dtype, copy=False)
    result = np.empty_like(a, dtype, order)
    lanes, results = [np.moveaxis(m, axis, -1) for m in (a, result)]
    np._node("sort", (lanes, *place), (results,), ("gives", gives))
    return result


def _real_keys(a):
    """Keys that together give the order of `a`, the least significant first."""
    if a.dtype.kind != "c":
        return (a,)
    return a.imag, a.real, 2 * np.isnan(a.real) + np.isnan(a.imag)


def _require_kind(kind, stable):
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError("sort kind must be one of 'quick', 'heap', or 'stable'")
    if kind is not None and stable is not None:
        raise ValueError("`kind` and `stable` parameters can't be provided at the same time.")


def _method_sort(a, axis=-1, kind=None, *, stable=None):
    if a.dtype.kind == "c" or a.dtype == np.float16:
        a[...] = sort(a, np._index(axis), kind, stable=stable)
        return
    _require_kind(kind, stable)
    lanes = np.moveaxis(a, np._index(axis), -1)
    np._node("sort", (lanes,), (lanes,), ("gives", "values"))


def sort(a, axis=-1, kind=None, *, stable=None):
    _require_kind(kind, stable)
    a = np.ravel(a) if axis is None else np.asarray(a)
    axis = np._axis(-1 if axis is None else axis, a.ndim)
    if a.dtype.kind == "c":
        return np._arranged(np.take_along_axis(a, lexsort((a,), axis), axis), np._order(a))
    return _sorted(a, axis, "values", a.dtype, "K")


def lexsort(keys, axis=-1):
    if len(keys) == 0:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    shape = np.shape(keys[0])
    axis = np._axis(axis, len(shape))
    order = None
    for key in tuple(keys):
        if np.shape(key) != shape:
            raise ValueError("all keys need to be the same shape")
        for part in _real_keys(np.asarray(key)):
            ordered = part if order is None else np.take_along_axis(part, order, axis)
            moves = _sorted(ordered, axis, "positions", np.int64, "C")
            order = moves if order is None else np.take_along_axis(order, moves, axis)
    return order


def argsort(a, axis=-1, kind=None, *, stable=None):
    _require_kind(kind, stable)
    a, axis = np._along(a, axis)
    return lexsort((a,), axis)


def _require_kth(a, kth, axis):
    a, axis = np._along(a, axis)
    kth = np._integers(kth)
    if a.size > 0 and np.any((kth < -a.shape[axis]) | (kth >= a.shape[axis])):
        raise ValueError("kth out of bounds")


def partition(a, kth, axis=-1):
    _require_kth(a, kth, axis)
    a, axis = np._along(a, axis)
    if np.ndim(kth) > 0 or a.dtype.kind == "c":
        return sort(a, axis)
    place = np.array(kth + a.shape[axis] if kth < 0 else kth, np.int64)
    return _sorted(a, axis, "values", a.dtype, "K", place)


def argpartition(a, kth, axis=-1):
    _require_kth(a, kth, axis)
    return argsort(a, axis)


def sort_complex(a):
    a = np.asarray(a)
    narrow = a.dtype == np.complex64 or (a.dtype.kind in "iu" and a.itemsize <= 2)
    return sort(a).astype(np.complex64 if narrow else np.complex128)
