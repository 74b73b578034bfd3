"""Copies with elements moved, repeated, added or removed."""

import math

import numpy as np


def roll(a, shift, axis=None):
    a = np.asarray(a)
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    shifts, axes = np._items(shift), np._items(axis)
    if len(shifts) == 1 or len(axes) == 1:
        shifts, axes = shifts * len(axes), axes * len(shifts)
    moves = [(np._index(int(p)), np._axis(k, a.ndim)) for p, k in zip(shifts, axes, strict=True)]
    back = [sum(p for p, along in moves if along == k) % max(n, 1) for k, n in enumerate(a.shape)]
    # A subscript that falls below zero counts from the end, which is the wrapping.
    return np._tabulate(
        a.shape, a.dtype, lambda i: a[tuple(k - b for k, b in zip(i, back))], np._order(a)
    )


def repeat(a, repeats, axis=None):
    a, axis = np._along(a, axis)
    if np.ndim(repeats) == 0:
        copies = np.expand_dims(a, axis + 1)
        copies = np.broadcast_to(copies, np._replaced(copies.shape, axis + 1, int(repeats)))
        return copies.copy().reshape(np._replaced(a.shape, axis, a.shape[axis] * int(repeats)))
    counts = np.broadcast_to(np._integers(repeats), a.shape[axis])
    if np.any(counts < 0):
        raise ValueError("repeats may not contain negative values.")
    total, start = np._index(counts.sum()), np.int64(0)
    result = np.empty(np._replaced(a.shape, axis, total), a.dtype)
    if total >= 16 * len(counts):
        items, runs = np.moveaxis(a, axis, 0), np.moveaxis(result, axis, 0)
        for k, count in enumerate(counts):
            runs[start : start + count] = items[k]
            start += count
    else:
        # Marking where short runs start takes no branch. An empty run's mark is overwritten.
        marks = np.zeros(total + 1, np.int64)
        for k, count in enumerate(counts):
            marks[start] = k
            start += count
        result[...] = np.take(a, np.maximum.accumulate(marks[:-1]), axis)
    return result


def tile(A, reps):
    reps = np._shape(reps)
    a = np.array(A, copy=None, ndmin=len(reps))
    if np._order(a) != tuple(range(a.ndim)) and reps == (1,) * len(reps):
        return np.copy(a)
    pairs = tuple(zip((1,) * (a.ndim - len(reps)) + reps, a.shape))
    copies = np.broadcast_to(a[(None, slice(None)) * a.ndim], [n for pair in pairs for n in pair])
    return copies.copy().reshape([count * n for count, n in pairs])


def resize(a, new_shape):
    flat, shape = np.ravel(a), np._shape(new_shape)
    if len(flat) == 0:
        return np.zeros(shape, flat.dtype)
    return np._tabulate(math.prod(shape), flat.dtype, lambda i: flat[i[0] % len(flat)]).reshape(
        shape
    )


def _pairs(value, ndim):
    """A (before, after) for each axis, from anything that broadcasts to that."""
    rows = np._items(value) if np.ndim(value) == 2 else (value,)
    pairs = [np._items(row) for row in rows]
    if len(pairs) not in (1, ndim) or len(pairs[0]) not in (1, 2):
        raise ValueError("pad needs one value, one pair, or a pair for each axis")
    return [(pair[0], pair[-1]) for pair in pairs] * (ndim if len(pairs) == 1 else 1)


def _fold(k, n, mode):
    """The position in an axis of length n whose element the padding repeats at k."""
    if mode == "edge":
        return min(max(k, 0), n - 1)
    if mode == "wrap":
        return k % n
    if mode == "symmetric":
        return min(k % (2 * n), 2 * n - 1 - k % (2 * n))
    if mode != "reflect":
        np._refuse("np.pad can be compiled for constant, edge, reflect, symmetric and wrap only")
    period = max(2 * n - 2, 1)
    return min(k % period, period - k % period)


def _pad_axis(padded, before, n, mode, values):
    """Fills both ends of the first axis, around the n items that start at `before`."""
    if mode == "constant":
        padded[:before], padded[before + n :] = values
        return
    if n == 0 and len(padded) > 0:
        raise ValueError("can't extend an empty axis using modes other than 'constant'")
    for start, stop in ((0, before), (before + n, len(padded))):
        for k in range(start, stop):
            padded[k] = padded[before + _fold(k - before, n, mode)]


def pad(array, pad_width, mode="constant", *, constant_values=None):
    a = np.asarray(array)
    if constant_values is not None and mode != "constant":
        raise ValueError("constant_values is unsupported for this mode")
    widths = [np._shape(pair) for pair in _pairs(pad_width, a.ndim)]
    values = _pairs(0 if constant_values is None else constant_values, a.ndim)
    padded = np.empty_like(a, order="A", shape=[sum(pair) + n for pair, n in zip(widths, a.shape)])
    middle = [slice(pair[0], pair[0] + n) for pair, n in zip(widths, a.shape)]
    padded[tuple(middle)] = a
    for axis in tuple(range(a.ndim)):
        filled = np.moveaxis(padded[(..., *middle[axis + 1 :])], axis, 0)
        _pad_axis(filled, widths[axis][0], a.shape[axis], mode, values[axis])
    return padded


def delete(arr, obj, axis=None):
    a, axis = np._along(arr, axis)
    if not isinstance(obj, slice) and np.asarray(obj).dtype.kind == "b":
        if np.shape(obj) != (a.shape[axis],):
            raise ValueError("a boolean argument to delete must match the axis length")
    elif np.isscalar(obj):
        np.moveaxis(a, axis, 0)[obj]  # Only for its bounds check.
        k = obj % a.shape[axis]
        parts = np._part(a, axis, 0, k), np._part(a, axis, k + 1, None)
        return np._concatenate(parts, axis, order=np._fortran_or_c(a))
    keep = np.ones(a.shape[axis], bool)
    keep[obj] = False
    if isinstance(obj, slice) or (a.ndim > 1 and np.size(obj) == 1):
        return np._arranged(np.take(a, np.flatnonzero(keep), axis), np._fortran_or_c(a))
    return a[(*[slice(None)] * axis, np.flatnonzero(keep))]


def insert(arr, obj, values, axis=None):
    a, axis = np._along(arr, axis)
    if isinstance(obj, slice) or np.ndim(obj) > 0:
        np._refuse("np.insert can be compiled for one position only; use np.concatenate")
    if not -a.shape[axis] <= obj <= a.shape[axis]:
        raise IndexError("the index to insert at is out of bounds")
    new = np.moveaxis(np.array(values, a.dtype, copy=None, ndmin=a.ndim), 0, axis)
    new = np.broadcast_to(new, np._replaced(a.shape, axis, new.shape[axis]))
    parts = np._part(a, axis, 0, obj), new, np._part(a, axis, obj, None)
    return np._concatenate(parts, axis, order=np._fortran_or_c(a))


def rollaxis(a, axis, start=0):
    axis, rank = np._axis(axis, a.ndim), a.ndim
    start = rank if start == rank else np._axis(start, rank)
    return np.moveaxis(a, axis, start - 1 if axis < start else start)
