"""The functions for CPython. In compiled code, plugin.cpp takes their place."""

import numpy as np


def squareplus(x):
    return (x + np.sqrt(x * x + 4)) / 2


def normalised(x):
    return x / x.sum()
