"""Polynomials as vectors of coefficients, the highest power first."""

import numpy as np


def polyval(p, x):
    p, x = np.asarray(p), np.asarray(x)
    if len(p) == 0:
        return np._scalar(np.zeros_like(x))
    y = np.zeros_like(x) * x + p[0]
    for coefficient in p[1:]:
        y = y * x + coefficient
    return y


def polyfit(x, y, deg, *, w=None):
    x, y = np.asarray(x) + 0.0, np.asarray(y) + 0.0
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or y.ndim not in (1, 2) or len(x) == 0 or len(x) != len(y):
        raise TypeError("expected a non-empty vector x, and a y of the same length")
    powers = np.vander(x, int(deg) + 1)
    if w is not None:
        if np.shape(w) != x.shape:
            raise TypeError("expected w and y to have the same length")
        powers, y = (powers.T * w).T, (y.T * w).T
    scale = np.sqrt(np.sum(powers * powers, 0))
    cutoff = len(x) * np.finfo(x.dtype).eps
    return (np.linalg.lstsq(powers / scale, y, cutoff)[0].T / scale).T


def polyder(p, m=1):
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    p = np.asarray(p)
    for _ in tuple(range(m)):
        p = p[:-1] * np.arange(len(p) - 1, 0, -1)
    return p


def polyint(p, m=1):
    if m < 0:
        raise ValueError("Order of integral must be positive (see polyder)")
    p = np.asarray(p)
    for _ in tuple(range(m)):
        p = np.concatenate((p / np.arange(len(p), 0, -1), [0.0]))
    return p


def _same_degree(a1, a2):
    a1, a2 = np.atleast_1d(a1, a2)
    return [np.pad(a, (max(len(a1), len(a2)) - len(a), 0)) for a in (a1, a2)]


def polyadd(a1, a2):
    return np.add(*_same_degree(a1, a2))


def polysub(a1, a2):
    return np.subtract(*_same_degree(a1, a2))


def _without_leading_zeros(p):
    p = np.atleast_1d(p)
    kept = np.trim_zeros(p, "f")
    return kept if len(kept) > 0 else np.zeros(1, p.dtype)


def polymul(a1, a2):
    return np.convolve(_without_leading_zeros(a1), _without_leading_zeros(a2))


class poly1d:
    _stands_for = "numpy.poly1d"

    def __init__(self, c_or_r):
        if np.ndim(c_or_r) > 1:
            raise ValueError("Polynomial must be 1d only.")
        self.coeffs = self.c = self.coef = self.coefficients = _without_leading_zeros(c_or_r)
        self.order = len(self.coeffs) - 1

    def __call__(self, val):
        return polyval(self.coeffs, val)

    def deriv(self, m=1):
        return poly1d(polyder(self.coeffs, m))

    def integ(self, m=1):
        return poly1d(polyint(self.coeffs, m))
