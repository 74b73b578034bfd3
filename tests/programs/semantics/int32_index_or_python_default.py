"""A Python int default is not narrowed by the int32 it might have been."""

import numpy as np


def kernel(lengths, default):
    out = np.zeros(len(lengths))
    for i in range(len(lengths)):
        n = lengths[i] if lengths[i] > 0 else 100000
        out[i] = n * n
    return out


def inputs():
    return np.array([5, 0, 7, 0], np.int32), 0
