"""x.sort() needs no memory in NumPy."""

import numpy as np


def kernel(x):
    x.sort()


def inputs():
    return (np.random.default_rng(0).random(10_000_000),)
