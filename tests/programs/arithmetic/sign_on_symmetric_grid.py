"""The middle of linspace(-1, 1, 101) is 0, so a step function takes its half value there."""

import numpy as np


def kernel(low, high, n):
    x = np.linspace(low, high, n)
    return np.sign(x), np.heaviside(x, 0.5), np.count_nonzero(x > 0)


def inputs():
    return -1.0, 1.0, 101
