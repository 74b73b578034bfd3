"""Ranges and copies."""

import math

import numpy as np


def arange(start, stop=None, step=1, dtype=None):
    if stop is None:
        start, stop = 0, start
    kind = np.result_type(np.int64, np.asarray(start), np.asarray(stop), np.asarray(step))
    if kind.kind == "c":
        np._refuse("np.arange cannot be compiled for complex numbers; scale a real range")
    if kind.kind == "f":
        count = max(math.ceil((stop - start) / step), 0)
    else:
        count = max(-((int(start) - int(stop)) // int(step)), 0)
    dtype = kind if dtype is None else np.dtype(dtype)
    if dtype.kind == "b":
        np._refuse("np.arange cannot be compiled for bool; write the array out")
    # NumPy takes the spacing from the first two elements, after converting them.
    first = dtype.type(start)
    with np.errstate(all="ignore"):
        spacing = np.asarray(start + step).astype(dtype)[()] - first

        def later(i):
            return first + np.int64(i[0]).astype(dtype) * spacing

        def any_float(i):
            return np._where(
                i[0] < 2, np._where(i[0] < 1, first, dtype.type(start + step)), later(i)
            )

        whole = dtype.kind in "iu" or kind.kind in "iu"
        return np._tabulate(count, dtype, later if whole else any_float)


def _is_too_fine(start, stop, intervals):
    """Whether a step is zero, as it is when it underflows. NumPy then divides the positions."""
    if np.ndim(start) + np.ndim(stop) == 0:
        return (stop - start) / intervals == 0
    return np.any((stop - start) / intervals == 0)


def linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0):
    kind = np.result_type(np._operand(start), np._operand(stop), 1.0)
    start, stop = np.asarray(start, kind)[()], np.asarray(stop, kind)[()]
    intervals = num - 1 if endpoint else num
    parts = max(intervals, 1)

    def position(i):
        return i[0] / np._where(_is_too_fine(start, stop, parts), kind.type(parts), 1)

    positions = np._tabulate(num, kind, position).reshape((num,) + (1,) * np.ndim(stop - start))
    unit = np._where(_is_too_fine(start, stop, parts), stop - start, (stop - start) / parts)
    result = positions * unit + start
    if endpoint and num > 1:
        result[-1] = stop
    if axis != 0:
        result = np.moveaxis(result, 0, axis)
    if dtype is not None:
        result = (np.floor(result) if np.dtype(dtype).kind in "iu" else result).astype(dtype)
    if retstep:
        return result, (stop - start) / parts if intervals > 0 else np.nan
    return result


def logspace(start, stop, num=50, endpoint=True, base=10.0, dtype=None):
    if np.ndim(base) > 0:
        np._refuse("np.logspace cannot be compiled for several bases; use np.power")
    result = np.power(base, linspace(start, stop, num, endpoint))
    return result if dtype is None else result.astype(dtype)


def geomspace(start, stop, num=50, endpoint=True):
    dtype = np.result_type(np.asarray(start), np.asarray(stop), np.float64)
    start, stop = np.asarray(start, dtype), np.asarray(stop, dtype)
    if np.any(start == 0) or np.any(stop == 0):
        raise ValueError("Geometric sequence cannot include zero")
    sign = np.sign(start)
    result = sign * logspace(np.log10(start / sign), np.log10(stop / sign), num, endpoint)
    result[:1] = start
    if endpoint and num > 1:
        result[-1] = stop
    return result


def _cosine_window(size, *weights):
    if size <= 1:
        return np.ones(max(size, 0))
    phase = np.pi * arange(1 - size, size, 2) / (size - 1)
    return sum(weight * np.cos(k * phase) for k, weight in enumerate(weights))


def hanning(M):
    return _cosine_window(M, 0.5, 0.5)


def hamming(M):
    return _cosine_window(M, 0.54, 0.46)


def blackman(M):
    return _cosine_window(M, 0.42, 0.5, 0.08)


def bartlett(M):
    return np.ones(max(M, 0)) if M <= 1 else 1 - abs(np.arange(1 - M, M, 2)) / (M - 1)


def _bessel_series(x):
    term, total, k = 1.0, 1.0, 1
    while term > 1e-17 * total:
        term *= float(np.square(x / (2 * k)))
        total += term
        k += 1
    return np.nan if np.isnan(x) else total


def i0(x):
    x = np.asarray(x)
    np._require_real(x)
    if x.dtype == np.float16:
        np._refuse("np.i0 cannot be compiled for float16")
    dtype = np._inexact(x.dtype)
    with np.errstate(all="ignore"):
        return np._tabulate(
            x.shape, dtype, lambda i: _bessel_series(np.float64(x[i])), np._order(x)
        )


def kaiser(M, beta):
    if M <= 1:
        return np.ones(max(M, 0))
    middle = (M - 1) / 2
    return i0(beta * np.sqrt(1 - ((np.arange(M) - middle) / middle) ** 2)) / i0(np.float64(beta))


def copy(a, order="K"):
    return np.array(a, order=order)


def ascontiguousarray(a, dtype=None):
    return np.asarray(np.atleast_1d(a), dtype, "C")


def asfortranarray(a, dtype=None):
    return np.asarray(np.atleast_1d(a), dtype, "F")


def copyto(dst, src, *, where=True):
    if np._is_same_view(dst, src):
        return
    if np.asarray(src).dtype.kind == "b" and dst.dtype.kind == "b":
        np.logical_and(src, True, out=dst, where=where)
    else:
        np.positive(np.asarray(src, np.result_type(np._operand(src), dst)), out=dst, where=where)


def _method_tolist(a):
    return a.item() if a.ndim == 0 else [_method_tolist(a[k]) for k in range(len(a))]


def _method_copy(a, order="C"):
    return np.array(a, order=order) if isinstance(a, np.ndarray) else a


def _method_fill(a, value):
    if np.ndim(value) > 0:
        raise ValueError("setting an array element with a sequence.")
    a[...] = value


def asarray_chkfinite(a, dtype=None, order=None):
    a = np.asarray(a, dtype, order)
    if not np.isfinite(a).all():
        raise ValueError("array must not contain infs or NaNs")
    return a
