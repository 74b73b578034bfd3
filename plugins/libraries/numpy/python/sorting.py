"""Sorting. Every kind is one stable merge sort, with NaN last."""

import numpy as np


def _before(a, b):
    if a.dtype.kind == "c":
        rank_a, rank_b = [2 * np.isnan(z.real) + np.isnan(z.imag) for z in (a, b)]
        ordered = (a.real < b.real) | (~(b.real < a.real) & (a.imag < b.imag))
        return (rank_a < rank_b) | ((rank_a == rank_b) & ordered)
    return (a < b) | (np.isnan(b) & ~np.isnan(a))


def _merge(source, target, start, middle, end, before):
    left, right = start, middle
    for k in range(start, end):
        if right < end and (left >= middle or before(source[right], source[left])):
            target[k] = source[right]
            right += 1
        else:
            target[k] = source[left]
            left += 1


def _merge_sort(items, before):
    n = len(items)
    width = 1
    while width < n:
        runs = items.copy()
        for start in range(0, n, 2 * width):
            _merge(runs, items, start, min(start + width, n), min(start + 2 * width, n), before)
        width *= 2


def _require_kind(kind, stable):
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError("sort kind must be one of 'quick', 'heap', or 'stable'")
    if kind is not None and stable is not None:
        raise ValueError("`kind` and `stable` parameters can't be provided at the same time.")


def _method_sort(a, axis=-1, kind=None, *, stable=None):
    _require_kind(kind, stable)
    lanes = np.moveaxis(a, np._index(axis), -1)
    np._each(lanes.shape[:-1], lambda i: _merge_sort(lanes[i], _before))


def sort(a, axis=-1, kind=None, *, stable=None):
    result = np.asarray(a).flatten() if axis is None else np.array(a)
    _method_sort(result, -1 if axis is None else axis, kind, stable=stable)
    return result


def _sort_positions(order, keys, axis):
    order, keys = np.moveaxis(order, axis, -1), np.moveaxis(keys, axis, -1)

    def sort_lane(i):
        lane = keys[i]
        _merge_sort(order[i], lambda p, q: _before(lane[p], lane[q]))

    np._each(keys.shape[:-1], sort_lane)


def lexsort(keys, axis=-1):
    if len(keys) == 0:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    shape = np.shape(keys[0])
    along = np._axis(axis, len(shape))
    order = np._tabulate(shape, np.int64, lambda i: i[along])
    for key in keys:
        if np.shape(key) != shape:
            raise ValueError("all keys need to be the same shape")
        _sort_positions(order, np.asarray(key), along)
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
    return sort(a, axis)


def argpartition(a, kth, axis=-1):
    _require_kth(a, kth, axis)
    return argsort(a, axis)
