"""A Python float stays double on the path where no float32 replaces it."""

import numpy as np


def kernel(override, use, start):
    t = override[0] if use[0] else start
    out = np.empty(1000)
    for i in range(1000):
        t = t + 1.0
        out[i] = t - start
    return out


def inputs():
    return np.zeros(1, np.float32), np.array([False]), 1.7e9
