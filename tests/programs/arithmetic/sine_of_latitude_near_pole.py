"""A float32 sine never exceeds 1, so the cosine recovered from it exists."""

import numpy as np


def kernel(latitude):
    s = np.sin(np.radians(latitude))
    return np.count_nonzero(np.isnan(np.sqrt(1 - s * s))), np.count_nonzero(s > 1)


def inputs():
    return (np.linspace(89.9, 90, 16384, dtype=np.float32),)
