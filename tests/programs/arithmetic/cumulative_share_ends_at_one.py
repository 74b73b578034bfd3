"""A total added from left to right equals the last of cumsum, so the last share is exactly 1."""

import numpy as np


def kernel(w):
    out = np.zeros(len(w))
    for r in range(len(w)):
        total = 0.0
        for v in w[r]:
            total += v
        out[r] = np.searchsorted(np.cumsum(w[r]) / total, 1.0)
    return out


def inputs():
    return (np.random.default_rng(87).random((100, 500)),)
