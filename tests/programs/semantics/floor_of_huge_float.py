"""The fractional part of a huge float is 0."""

import math

import numpy as np


def kernel(x):
    out = np.empty(len(x))
    for i in range(len(x)):
        out[i] = x[i] - math.floor(x[i])
    return out


def inputs():
    return (np.array([1.5, 3e19, -2.25]),)
