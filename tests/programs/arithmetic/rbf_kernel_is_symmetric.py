"""A Gaussian kernel matrix equals its transpose exactly."""

import numpy as np


def kernel(x):
    k = np.exp(-((x[:, None] - x[None, :]) ** 2))
    return k, np.count_nonzero(k != k.T)


def inputs():
    return (np.random.default_rng(81).random(103),)
