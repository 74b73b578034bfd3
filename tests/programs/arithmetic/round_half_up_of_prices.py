"""Rounding half up by floor(x * 10 + 0.5) gives NumPy's integers for decimal readings."""

import numpy as np


def kernel(x):
    return np.floor(x * 10 + 0.5).astype(np.int64)


def inputs():
    return (np.arange(-50000, 50000) / 100,)
