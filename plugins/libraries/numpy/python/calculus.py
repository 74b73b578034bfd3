"""Derivatives, integrals and interpolation."""

import numpy as np


def _weighted(weights, f0, f1, f2):
    return weights[0] * f0 + weights[1] * f1 + weights[2] * f2


def _differentiate_evenly(f, h, edge_order, out):
    step = np.asarray(h, np.result_type(f, h))
    out[1:-1] = (f[2:] - f[:-2]) / (2.0 * h)
    if edge_order == 1:
        out[0], out[-1] = (f[1] - f[0]) / step, (f[-1] - f[-2]) / step
    else:
        out[0] = _weighted((-1.5 / h, 2.0 / h, -0.5 / h), f[0], f[1], f[2])
        out[-1] = _weighted((0.5 / h, -2.0 / h, 1.5 / h), f[-3], f[-2], f[-1])


def _differentiate_unevenly(f, h, edge_order, out):
    """Each slope is that of a parabola through three points, which are p and q apart."""
    p, q = [np._on_axis(steps, 0, f.ndim) for steps in (h[:-1], h[1:])]
    weights = -q / (p * (p + q)), (q - p) / (p * q), p / (q * (p + q))
    out[1:-1] = _weighted(weights, f[:-2], f[1:-1], f[2:])
    if edge_order == 1:
        out[0], out[-1] = (f[1] - f[0]) / h[0], (f[-1] - f[-2]) / h[-1]
        return
    p, q = h[0], h[1]
    weights = -(2.0 * p + q) / (p * (p + q)), (p + q) / (p * q), -p / (q * (p + q))
    out[0] = _weighted(weights, f[0], f[1], f[2])
    p, q = h[-2], h[-1]
    weights = q / (p * (p + q)), -(p + q) / (p * q), (2.0 * q + p) / (q * (p + q))
    out[-1] = _weighted(weights, f[-3], f[-2], f[-1])


def _differentiate(f, spacing, edge_order, out):
    """Along the first axis. `spacing` is a step, or the coordinates."""
    if len(f) <= edge_order:
        raise ValueError("Shape of array too small to calculate a numerical gradient")
    if np.ndim(spacing) == 0:
        _differentiate_evenly(f, spacing, edge_order, out)
        return
    if np.shape(spacing) != (len(f),):
        raise ValueError("distances must be scalars, or match the length of their dimension")
    h = np.diff(np.asarray(spacing) * 1.0)
    if np.all(h == h[0]):
        _differentiate_evenly(f, h[0], edge_order, out)
    else:
        _differentiate_unevenly(f, h, edge_order, out)


def gradient(f, *varargs, axis=None, edge_order=1):
    f = np.asarray(f)
    if f.dtype.kind == "b":
        raise TypeError("numpy boolean subtract is not supported")
    f = f.astype(np._inexact(f.dtype), copy=False)
    axes = np._axes(axis, f.ndim)
    spacings = varargs if varargs else (1.0,)
    if len(spacings) == 1 and np.ndim(spacings[0]) == 0:
        spacings = spacings * len(axes)
    if len(spacings) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    results = [np.empty_like(f) for _ in axes]
    for k, spacing, out in zip(axes, spacings, results):
        _differentiate(np.moveaxis(f, k, 0), spacing, edge_order, np.moveaxis(out, k, 0))
    return np._one_or_all(results)


def trapezoid(y, x=None, dx=1.0, axis=-1):
    y = np.asarray(y)
    along = np._axis(axis, y.ndim)
    if x is not None:
        dx = np._on_axis(np.diff(x), along, y.ndim) if np.ndim(x) == 1 else np.diff(x, axis=axis)
    return np.sum(dx * (np._part(y, along, 1, None) + np._part(y, along, 0, -1)) / 2.0, axis)


def _between(x, x0, x1, y0, y1):
    slope = (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    # An infinity at one end may leave the line defined from the other.
    if np.isnan(y):
        y = slope * (x - x1) + y1
    return y0 if x == x0 or (np.isnan(y) and y0 == y1) else y


def _pieces_of(x, xp):
    """For each x within the range of the points, the last point that is not beyond it."""
    last, steps = len(xp) - 1, np._halvings(xp)
    pieces = np.empty(x.shape, np.int64)
    with np.errstate(all="ignore"):
        density = last / (xp[-1] - xp[0])
        # Where the points are evenly spaced, as they usually are, there is no need to search.
        is_even = abs((xp[last // 2] - xp[0]) * density - last // 2) < 1e-6

        def search(i):
            return np._bisect(xp, steps, x[i], "right") - 1

        def guess(i):
            k = max(min(np._index(((x[i] - xp[0]) * density).astype(np.int64)), last - 1), 0)
            if xp[0] <= x[i] < xp[-1] and not xp[k] <= x[i] < xp[min(k + 1, last)]:
                return search(i)
            return np.int64(k)

        if is_even:
            pieces[...] = np._tabulate(x.shape, np.int64, guess)
        else:
            pieces[...] = np._tabulate(x.shape, np.int64, search)
    return pieces


def interp(x, xp, fp, left=None, right=None):
    for a in (x, xp, fp):
        np._require_real(a)
    x, xp, fp = [np.asarray(a, np.float64) for a in (x, xp, fp)]
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError("xp and fp must be one-dimensional and of the same length")
    if len(xp) == 0:
        if x.size > 0:
            raise ValueError("there are no points to interpolate between")
        return np.zeros(x.shape)
    below = fp[0] if left is None else np.float64(left)
    above = fp[-1] if right is None else np.float64(right)

    last, pieces = len(xp) - 1, _pieces_of(x, xp)

    def value(i):
        at = x[i]
        if np.isnan(at):
            return at if last > 0 else fp[0]
        if at >= xp[-1]:
            return fp[-1] if at == xp[-1] else above
        if at < xp[0]:
            return below
        k = max(min(np._index(pieces[i]), last - 1), 0)
        return _between(at, xp[k], xp[min(k + 1, last)], fp[k], fp[min(k + 1, last)])

    with np.errstate(all="ignore"):
        return np._scalar(np._tabulate(x.shape, np.float64, value))
