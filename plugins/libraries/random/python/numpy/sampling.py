"""Integers, choices and shuffles."""

import math

import numpy as np


def _bounded_name(dtype):
    if dtype.kind not in "iub":
        raise TypeError("Unsupported dtype for integers")
    if dtype.kind == "b":
        return "bounded1"
    return "bounded8" if dtype.itemsize == 1 else "bounded16" if dtype.itemsize == 2 else "bounded"


def _check_bounds(low, last, dtype):
    count = 2 if dtype.kind == "b" else 1 << 8 * dtype.itemsize
    least = -count // 2 if dtype.kind == "i" else 0
    _forbid(low < least, "low is out of bounds for the dtype")
    _forbid(last >= least + count, "high is out of bounds for the dtype")
    _forbid(low > last, "low >= high")


def _integer(state, low, last, dtype):
    """One of Python's, between two of them."""
    _check_bounds(low, last, dtype)
    offset = _drawn(state, _bounded_name(dtype), (), np.uint64, np.uint64(last - low))
    return low + _int_up_to(offset[()], last - low)


def _integers(state, low, high, size, dtype, endpoint):
    if high is None:
        low, high = 0, low
    kind = np.dtype(dtype)
    name = _bounded_name(kind)
    if size is not None and 0 in np._shape(size):
        return np.empty(size, kind)
    if _is_single(low) and _is_single(high):
        low, last = int(low), int(high) - (0 if endpoint else 1)
        if size is None:
            value = _integer(state, low, last, kind)
            return dtype(value) if dtype is int or dtype is bool else kind.type(value)
        _check_bounds(low, last, kind)
        low, most = np.uint64(low % 2**64), np.uint64(last - low)
    else:
        low, high = np.asarray(low), np.asarray(high)
        if low.dtype.kind != "i" or high.dtype.kind != "i":
            np._refuse("arrays of bounds can be compiled only if they hold signed integers")
        _forbid(low > high if endpoint else low >= high, "low >= high")
        last = high.astype(np.int64) - (0 if endpoint else 1)
        _check_bounds(low, last, kind)
        low, most = low.astype(np.uint64), last.astype(np.uint64) - low.astype(np.uint64)
    offsets = _drawn(state, name, _shape_for(size, (most,)), np.uint64, most)
    return np.asarray(np.add(low, offsets)).astype(kind, order="C")


def _is_single(value):
    return isinstance(value, (int, float)) or np.ndim(value) == 0


def _permutation(state, count):
    return _fill(state, "permutation", np.empty(count, np.int64))


def _rearrange(items, order):
    if isinstance(items, np.ndarray):
        items[...] = items[order]
        return
    before = list(items)
    for k in range(len(before)):
        items[k] = before[order[k]]


def _shuffle(state, x, axis):
    count = len(x)
    if isinstance(x, np.ndarray):
        x = np.swapaxes(x, 0, axis)
        count = len(x) if x.size > 0 else 0
        x = x[:count]
        if not x.flags.writeable:
            raise ValueError("array is read-only")
    elif axis != 0:
        raise NotImplementedError("Axis argument is only supported on ndarray objects")
    _rearrange(x, _permutation(state, count))


def _permuted_copy(state, x, axis):
    if _is_integer(x):
        return _permutation(state, max(int(x), 0))
    x = np.asarray(x)
    axis = np._axis(axis, x.ndim)
    return x[(slice(None),) * axis + (_permutation(state, x.shape[axis]),)]


def _checked_chances(p, population):
    is_narrow = isinstance(p, np.ndarray) and p.dtype.kind == "f" and p.dtype != np.float64
    tolerance = np.sqrt(np.finfo(p.dtype if is_narrow else np.float64).eps)
    if _is_single(p):
        raise TypeError("p has no len()")
    p = _real(p)
    if p.ndim != 1:
        raise ValueError("p must be 1-dimensional")
    _forbid(len(p) != population, "a and p must have same size")
    total = _kahan_sum(p)
    _forbid(total != total, "probabilities contain NaN")
    _forbid(p < 0, "probabilities are not non-negative")
    _forbid(abs(total - 1) > tolerance, "probabilities do not sum to 1")
    return p


def _positions(state, population, size, replace, p, is_shuffled):
    """An int if there is no size."""
    shape = _shape_for(size, ())
    count = math.prod(shape)
    _forbid(population <= 0 and count != 0, "a cannot be empty unless no samples are taken")
    if p is not None:
        p = _checked_chances(p, population)
    if replace and p is None:
        return _integers(state, 0, population, size, int, False)
    chosen = np.empty(count, np.int64)
    if not replace:
        _forbid(count > population, "Cannot take a larger sample than population")
    if replace:
        _fill(state, "weighted", chosen, p)
    elif p is not None:
        _forbid(np.count_nonzero(p > 0) < count, "Fewer non-zero entries in p than size")
        _fill(state, "weighted_subset", chosen, p)
    elif len(state) == 3:
        chosen[:] = _permutation(state, population)[:count]
    else:
        _fill(state, "subset", chosen, np.int64(population), np.int64(is_shuffled))
    return _int_up_to(chosen[0], population - 1) if size is None else chosen.reshape(shape)


def _choice(state, a, size, replace, p, axis, is_shuffled):
    if _is_single(a):
        if np.asarray(a).dtype.kind not in "iub":
            raise ValueError("a must be a sequence or an integer")
        return _positions(state, int(a), size, replace, p, is_shuffled)
    a = np.asarray(a)
    if len(state) == 3 and a.ndim != 1:
        raise ValueError("a must be 1-dimensional")
    positions = _positions(state, a.shape[axis], size, replace, p, is_shuffled)
    if size is None and a.ndim == 1:
        return np._unchecked(a, positions)
    return np.asarray(a.take(positions, axis))
