"""A negative power of a large float32 distance is small, not zero."""

import numpy as np


def kernel(r):
    return 1e38 * r**-3


def inputs():
    return (np.linspace(7.1e12, 9e12, 50000, dtype=np.float32),)
