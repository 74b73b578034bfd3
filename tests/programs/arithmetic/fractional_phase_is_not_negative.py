"""The fractional part of a product lies in [0, 1)."""

import numpy as np


def kernel(t, rate):
    whole = np.floor(t * rate)
    out = np.empty(len(t))
    for i in range(len(t) - 1, -1, -1):
        out[i] = np.sqrt(t[i] * rate - whole[i])
    return out, whole


def inputs():
    return np.arange(100000) / 10, 10.0
