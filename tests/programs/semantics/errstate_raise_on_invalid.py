"""Asking NumPy to raise on an invalid operation raises FloatingPointError."""

import numpy as np


def kernel(x):
    with np.errstate(invalid="raise"):
        return np.sqrt(x - 0.5)


def inputs():
    return (np.random.default_rng(50).random(1000),)
