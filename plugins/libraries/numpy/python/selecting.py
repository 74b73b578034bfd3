"""Reading and writing elements by position or by mask."""

import numpy as np


def _confine(positions, n, mode):
    if mode == "wrap":
        return positions % n
    if mode == "clip":
        return np.clip(positions, 0, n - 1)
    if mode != "raise":
        raise ValueError("clipmode must be one of 'clip', 'raise', or 'wrap'")
    return positions


def take(a, indices, axis=None, out=None, mode="raise"):
    a, axis = np._along(a, axis)
    positions = np.asarray(_confine(np._integers(indices), a.shape[axis], mode))
    return np._into(out, np._take(a, (*[slice(None)] * axis, positions)))


def _lane_key(a, positions, axis):
    if positions.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if positions.ndim != a.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return np._replaced(np.indices(a.shape, sparse=True), axis, positions)


def take_along_axis(arr, indices, axis=-1):
    a, axis = np._along(arr, axis)
    return a[_lane_key(a, indices, axis)]


def put_along_axis(arr, indices, values, axis):
    arr[_lane_key(arr, indices, np._axis(axis, arr.ndim))] = values


def _put_at(a, positions, v):
    if np.size(v) > 0:
        values = np.resize(np.asarray(v, a.dtype), len(positions))
        a[np.unravel_index(positions % a.size, a.shape)] = values


def put(a, ind, v, mode="raise"):
    positions = _confine(np._integers(ind).ravel(), a.size, mode)
    outside = (positions < -a.size) | (positions >= a.size)
    if np.any(outside):
        # NumPy checks as it goes. Unless the array is in C's order, it writes to a copy.
        if np._is_row_major(a):
            _put_at(a, positions[: np.argmax(outside)], v)
        raise IndexError("index is out of bounds for the flattened array")
    _put_at(a, positions, v)


def _require_size_of(a, mask):
    if np.size(mask) != a.size:
        raise ValueError("mask and data must be the same size")


def place(arr, mask, vals):
    _require_size_of(arr, mask)
    positions = flatnonzero(mask)
    if np.size(vals) == 0 and len(positions) > 0:
        raise ValueError("Cannot insert from an empty array!")
    _put_at(arr, positions, _safely_cast(vals, arr.dtype))


def putmask(a, /, mask, values):
    _require_size_of(a, mask)
    if np.size(values) == 0:
        return
    items, chosen = np.ravel(_safely_cast(values, a.dtype)), np.reshape(mask, a.shape).astype(bool)
    if len(items) == a.size:
        a[...] = np.where(chosen, items.reshape(a.shape), a)
    else:
        a[...] = np.where(chosen, np.resize(items, a.shape), a)


def _safely_cast(values, dtype):
    if isinstance(values, np.ndarray) and np.result_type(values, dtype) != dtype:
        raise TypeError("Cannot cast array data according to the rule 'safe'")
    return np.asarray(values, dtype)


def choose(a, choices, out=None, mode="raise"):
    if not isinstance(choices, np.ndarray):
        dtype = np.result_type(*[np._operand(choice) for choice in choices])
        choices = np.stack(np.broadcast_arrays(*[np.asarray(c, dtype) for c in choices]))
    which = _confine(np._integers(a), len(choices), mode)
    if np.any((which < 0) | (which >= len(choices))):
        raise ValueError("invalid entry in choice array")
    np.broadcast_shapes(np.shape(which), choices.shape[1:])  # Raises ValueError, not IndexError.
    return np._into(out, np._take(choices, (which, *np.indices(choices.shape[1:], sparse=True))))


def compress(condition, a, axis=None, out=None):
    if np.ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return take(a, flatnonzero(condition), axis, out)


def extract(condition, arr):
    return take(arr, flatnonzero(condition))


def flatnonzero(a):
    return np.nonzero(np.ravel(a))[0]


def argwhere(a):
    return np.stack(np.nonzero(np.atleast_1d(a)))[: np.ndim(a)].T


def count_nonzero(a, axis=None, *, keepdims=False):
    return np.sum(np.asarray(a, bool), axis, keepdims=keepdims)


def trim_zeros(filt, trim="fb"):
    if not isinstance(filt, np.ndarray) or filt.ndim != 1:
        np._refuse("np.trim_zeros can be compiled for 1-d arrays only; use np.asarray first")
    if trim.lower() not in ("f", "b", "fb", "bf"):
        raise ValueError("unexpected character(s) in `trim`")
    kept = np.flatnonzero(filt)
    if len(kept) == 0:
        return filt[:0]
    return filt[
        kept[0] if "f" in trim.lower() else 0 : kept[-1] + 1 if "b" in trim.lower() else len(filt)
    ]
