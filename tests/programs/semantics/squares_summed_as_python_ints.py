"""Converting to Python ints first makes a sum of squares exact."""

import math

import numpy as np


def kernel(counts):
    return math.sqrt(sum(int(c) ** 2 for c in counts) / len(counts))


def inputs():
    return (np.random.default_rng(84).integers(10**8, 10**9, 1000),)
