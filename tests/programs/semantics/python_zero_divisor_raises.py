"""A Python float that no NumPy value replaced raises when it is the divisor and 0."""

import numpy as np


def kernel(w):
    largest = 0.0
    for v in w:
        largest = max(largest, v)
    return 1.0 / largest


def inputs():
    return (-np.ones(100),)
