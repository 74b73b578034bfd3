"""A tiny Python floor under a float32 value keeps its logarithm finite."""

import math

import numpy as np


def kernel(p):
    total = 0.0
    for v in p:
        total += math.log(v if v > 0 else 1e-300)
    return total


def inputs():
    return (np.array([0.5, 0.0, 0.25], np.float32),)
