"""A function of equal elements gives equal results, wherever they are in the array."""

import numpy as np


def kernel(x):
    y = np.exp(np.sin(x))
    return np.count_nonzero(y != y[:, :1])


def inputs():
    return (np.random.default_rng(17).random((2000, 1)) * np.ones(37),)
