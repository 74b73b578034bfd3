"""y - y.min() is never negative, so its root is never NaN."""

import numpy as np


def kernel(x, w):
    y = x * w
    return np.sqrt(y - y.min())


def inputs():
    return np.array([0.1, 0.7, 0.9]), np.array([0.1, 0.7, 0.9])
