"""The frequencies that a transform's elements stand for."""

import numpy as np


def fftfreq(n, d=1.0):
    cycles = np._tabulate(n, np.int64, lambda i: i[0] if 2 * i[0] < n else i[0] - n)
    return cycles * (1.0 / (n * d))


def rfftfreq(n, d=1.0):
    return np.arange(np._index(n) // 2 + 1) * (1.0 / (n * d))


def _shift(x, axes, direction):
    axes = np._axes(axes, np.ndim(x))
    return np.roll(x, [direction * (np.shape(x)[k] // 2) for k in axes], axes)


def fftshift(x, axes=None):
    return _shift(x, axes, 1)


def ifftshift(x, axes=None):
    return _shift(x, axes, -1)
