"""Ranges, grids and special matrices."""

import math

import numpy as np


def arange(start, stop=None, step=1, dtype=None):
    if stop is None:
        start, stop = 0, start
    kind = np.result_type(np.int64, np.asarray(start), np.asarray(stop), np.asarray(step))
    if kind.kind == "f":
        count = max(math.ceil((float(stop) - float(start)) / float(step)), 0)
    else:
        count = max(-((int(start) - int(stop)) // int(step)), 0)
    dtype = kind if dtype is None else np.dtype(dtype)
    # NumPy takes the spacing from the first two elements, after converting them.
    first = dtype.type(start)
    spacing = np.asarray(start + step).astype(dtype)[()] - first
    return np._tabulate(count, dtype, lambda i: first + np.int64(i[0]).astype(dtype) * spacing)


def linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None):
    kind = np.result_type(start, stop, 1.0)
    start, stop = np.asarray(start, kind)[()], np.asarray(stop, kind)[()]
    intervals = num - 1 if endpoint else num
    steps = np._tabulate(num, kind, lambda i: i[0]).reshape((num,) + (1,) * np.ndim(stop - start))
    step = (stop - start) / max(intervals, 1)
    result = steps * step + start
    if endpoint and num > 1:
        result[-1] = stop
    if dtype is not None:
        result = (np.floor(result) if np.dtype(dtype).kind in "iu" else result).astype(dtype)
    if retstep:
        return result, step if intervals > 0 else step * np.nan
    return result


def eye(N, M=None, k=0, dtype=float):
    return np._tabulate((N, N if M is None else M), dtype, lambda i: i[1] - i[0] == k)


def identity(n, dtype=float):
    return eye(n, dtype=dtype)


def copy(a, order="K"):
    return np.array(a, order=order)


def ascontiguousarray(a, dtype=None):
    return np.asarray(np.atleast_1d(a), dtype, "C")


def _method_copy(a, order="C"):
    return np.array(a, order=order) if isinstance(a, np.ndarray) else a


def _method_fill(a, value):
    a[...] = value
