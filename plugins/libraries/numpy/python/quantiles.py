"""Order statistics."""

import math

import numpy as np


def _sorted_statistic(a, axis, keepdims, skip_nan, dtype, count, statistic, order):
    """statistic(ordered, n, k) of each lane's first n elements, for each index k into `count`.

    order(lanes) gives the result's order in memory.
    """
    np._require_real(a)
    lanes = np.sort(np._lanes(a, axis))

    def value(i):
        ordered = lanes[i[len(count) :]]
        n = len(ordered) - int(np.sum(np.isnan(ordered))) if skip_nan else len(ordered)
        if dtype.kind == "f" and (n == 0 or np.isnan(ordered[n - 1])):
            return dtype.type(np.nan)
        return statistic(ordered, n, i[: len(count)])

    result = np._tabulate(count + lanes.shape[:-1], dtype, value, order(lanes))
    reduced = [len(count) + k for k in np._axes(axis, a.ndim)]
    return np._scalar(np.expand_dims(result, reduced) if keepdims else result)


def _middle(ordered, n, _):
    """As a mean, whose sum starts from a positive zero."""
    return 0 + ordered[n // 2] if n % 2 else (0 + ordered[n // 2 - 1] + ordered[n // 2]) / 2


def _median(a, axis, keepdims, skip_nan):
    a = np.asarray(a)
    a = a.astype(np._inexact(a.dtype), copy=False)
    if np._is_watching() and not skip_nan and np._count(a, axis) == 0:
        np.mean(a, axis)  # Only for its error.
    return _sorted_statistic(
        a,
        axis,
        keepdims,
        skip_nan,
        a.dtype,
        (),
        _middle,
        lambda lanes: np._order_without(lanes, -1),
    )


def median(a, axis=None, out=None, *, keepdims=False):
    return np._into(out, _median(a, axis, keepdims, False))


def nanmedian(a, axis=None, out=None, *, keepdims=False):
    return np._into(out, _median(a, axis, keepdims, True))


def _at_rank(ordered, n, rank, method, weak):
    low = math.floor(rank)
    if method == "lower":
        return ordered[low]
    if method == "higher" or method == "nearest":
        return ordered[math.ceil(rank) if method == "higher" else round(rank)]
    if method != "linear":
        np._refuse("quantiles can be compiled for linear, lower, higher and nearest only")
    a, b, t = ordered[low], ordered[min(low + 1, n - 1)], float(rank - low) if weak else rank - low
    return a + (b - a) * t if t < 0.5 else b - (b - a) * (1 - t)


def _quantile(a, q, axis, method, keepdims, skip_nan):
    a, fractions = np.asarray(a), np.asarray(q)
    if fractions.dtype.kind != "f":
        np._refuse("a quantile must be a float in compiled code; write 0.0 or 1.0")
    if not np.all((fractions >= 0) & (fractions <= 1)):
        raise ValueError("Quantiles must be in the range [0, 1], and percentiles in [0, 100]")
    if np._count(a, axis) == 0 and not skip_nan:
        raise IndexError("cannot take a quantile of an empty array")
    dtype = np.result_type(a, np._operand(q)) if method == "linear" else a.dtype

    weak = isinstance(q, float) and not isinstance(q, np.generic)

    def statistic(ordered, n, k):
        return _at_rank(ordered, n, (n - 1) * fractions[k], method, weak)

    def order(lanes):
        axes = list(range(fractions.ndim + lanes.ndim - 1))
        return axes[fractions.ndim :] + axes[: fractions.ndim] if skip_nan else axes

    return _sorted_statistic(a, axis, keepdims, skip_nan, dtype, fractions.shape, statistic, order)


def quantile(a, q, axis=None, out=None, *, method="linear", keepdims=False):
    return np._into(out, _quantile(a, q, axis, method, keepdims, False))


def nanquantile(a, q, axis=None, out=None, *, method="linear", keepdims=False):
    return np._into(out, _quantile(a, q, axis, method, keepdims, True))


def percentile(a, q, axis=None, out=None, *, method="linear", keepdims=False):
    return quantile(a, np._operand(q) / 100, axis, out, method=method, keepdims=keepdims)


def nanpercentile(a, q, axis=None, out=None, *, method="linear", keepdims=False):
    return nanquantile(a, np._operand(q) / 100, axis, out, method=method, keepdims=keepdims)
