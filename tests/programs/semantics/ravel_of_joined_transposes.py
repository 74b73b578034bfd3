"""Writing through ravel of a joined column-major array follows NumPy."""

import numpy as np


def kernel(a):
    b = np.concatenate((a.T, a.T))
    b.ravel()[0] = -1
    return b


def inputs():
    return (np.arange(12.0).reshape(3, 4),)
