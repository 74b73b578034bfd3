"""A preallocated 763 MiB result of which ten rows are written: NumPy touches no more than those."""

import numpy as np


def kernel(x, rows):
    out = np.zeros((rows, 1000))
    out[:10] = x
    return out


def inputs():
    return np.ones(1000), 100_000
