"""Orthogonal polynomials of a whole degree, by their recurrences."""

import numpy as np


def _recurrence(degree, first, step):
    """`step(k, p, q)` gives degree k + 1 from degrees k and k - 1. A negative degree gives zero."""
    previous, current = np.float64(1), first
    for k in range(1, int(degree)):
        previous, current = current, step(k, current, previous)
    return np._where(degree < 0, 0.0, np._where(degree == 0, 1.0, current))


def _legendre(n, x):
    step = lambda k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1)
    return _recurrence(np._where(n < 0, -n - 1, n), x, step)


def _chebyshev(n, first, x):
    return np._where(x != x, x, _recurrence(n, first, lambda _, p, q: 2 * x * p - q))


def _second_chebyshev(n, x):
    value = _chebyshev(np._where(n < -1, -n - 2, n), 2 * x, x)
    return np._where(n == -1, 0.0, np._where(n < -1, -value, value))


def _hermite(n, x, scale):
    value = _recurrence(n, scale * x, lambda k, p, q: scale * (x * p - k * q))
    return np._where((n < 0) | (x != x), np.nan, value)


def _laguerre(n, alpha, x):
    step = lambda k, p, q: ((2 * k + 1 + alpha - x) * p - (k + alpha) * q) / (k + 1)
    return np._where((alpha > -1) & (x == x), _recurrence(n, 1 + alpha - x, step), np.nan)


def _evaluated(function, out, n, *rest):
    return _apply(function, out, _degree(n), *[_double(x) for x in rest])


def eval_legendre(n, x, out=None):
    return _evaluated(_legendre, out, n, x)


def eval_chebyt(n, x, out=None):
    return _evaluated(lambda n, x: _chebyshev(abs(n), x, x), out, n, x)


def eval_chebyu(n, x, out=None):
    return _evaluated(_second_chebyshev, out, n, x)


def eval_hermite(n, x, out=None):
    return _evaluated(lambda n, x: _hermite(n, x, 2), out, n, x)


def eval_hermitenorm(n, x, out=None):
    return _evaluated(lambda n, x: _hermite(n, x, 1), out, n, x)


def eval_genlaguerre(n, alpha, x, out=None):
    return _evaluated(_laguerre, out, n, alpha, x)


def eval_laguerre(n, x, out=None):
    return eval_genlaguerre(n, 0.0, x, out)
