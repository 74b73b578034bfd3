"""The module scipy.integrate: the rules for sampled functions."""

import numpy as np


def _samples(y):
    y = np.asarray(y)
    return y.astype(np._inexact(y.dtype), copy=False)


def trapezoid(y, x=None, dx=1.0, axis=-1):
    return np.trapezoid(_samples(y), x, dx, axis)


def _with_steps(y, x, dx, axis):
    """Both along their last axes. The steps are one number if there is no `x`."""
    y = np.moveaxis(np.asarray(y), axis, -1)
    if x is None:
        return y, dx
    x = np.asarray(x)
    x = x if x.ndim == 1 else np.moveaxis(x, axis, -1)
    if x.ndim not in (1, y.ndim) or x.shape[-1] != y.shape[-1]:
        raise ValueError(
            "If given, x must be 1-D or have the shape of y, and be as long along axis."
        )
    return y, np.diff(x)


def cumulative_trapezoid(y, x=None, dx=1.0, axis=-1, initial=None):
    y, steps = _with_steps(y, x, dx, axis)
    if y.shape[-1] == 0 or (initial is not None and initial != 0):
        raise ValueError("at least one point is required, and `initial` must be None or 0")
    areas = np.cumsum(steps * (y[..., 1:] + y[..., :-1]) / 2.0, -1)
    if initial is not None:
        areas = np.concatenate((np.zeros((*areas.shape[:-1], 1), areas.dtype), areas), -1)
    return np.moveaxis(areas, -1, axis)


def _quotient(a, b):
    """Zero where points coincide."""
    with np.errstate(all="ignore"):
        return np._where(b != 0, np.divide(a, b), 0)


def _parabolas(y, steps, count):
    """Over the first `count` pairs of intervals."""
    left, middle, right = [y[..., k : k + 2 * count : 2] for k in (0, 1, 2)]
    if np.ndim(steps) == 0:
        return steps / 3.0 * np.sum(left + 4.0 * middle + right, -1)
    first, second = steps[..., : 2 * count : 2], steps[..., 1 : 2 * count : 2]
    width, ratio = first + second, _quotient(first, second)
    centre = middle * (width * _quotient(width, first * second))
    return np.sum(
        width / 6.0 * (left * (2.0 - _quotient(1, ratio)) + centre + right * (2.0 - ratio)), -1
    )


def simpson(y, x=None, *, dx=1.0, axis=-1):
    """An odd last interval takes Cartwright's correction."""
    y, steps = _with_steps(_samples(y), None if x is None else _samples(x), dx, axis)
    n = y.shape[-1]
    if n % 2 == 1:
        return _parabolas(y, steps, n // 2)
    last = steps if x is None else steps[..., -1]
    if n == 2:
        return 0.5 * last * (y[..., 1] + y[..., 0])
    before = steps if x is None else steps[..., -2]
    weights = (
        _quotient(2 * last**2 + 3 * before * last, 6 * (last + before)),
        _quotient(last**2 + 3 * before * last, 6 * before),
        _quotient(last**3, 6 * before * (before + last)),
    )
    end = weights[0] * y[..., -1] + weights[1] * y[..., -2] - weights[2] * y[..., -3]
    area = _parabolas(y, steps, n // 2 - 1)
    return (area + end).astype(area.dtype)
