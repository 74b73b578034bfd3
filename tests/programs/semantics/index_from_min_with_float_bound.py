"""The smaller of an int and infinity is that int, and can index."""

import numpy as np


def kernel(x, limit):
    k = min(int(np.argmax(x)), limit)
    return x[k]


def inputs():
    return np.random.default_rng(36).random(100), np.inf
