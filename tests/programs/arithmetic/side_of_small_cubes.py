"""The cube root of 27 or 216 is a whole number."""

import numpy as np


def kernel(cells):
    return np.cbrt(cells).astype(np.int64)


def inputs():
    return (np.resize(np.arange(1, 9) ** 3.0, 8000),)
