"""The fourth power of a length is exact, so a normalisation by it is small and positive."""

import numpy as np


def kernel(x):
    n = len(x)
    return np.cumsum(np.cumsum(np.cumsum(x))).sum() / n**4


def inputs():
    return (np.random.default_rng(31).random(100000),)
