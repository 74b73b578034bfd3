"""A product that starts with a zero stays zero, however large the later factors."""

import numpy as np


def kernel(x):
    return np.prod(x)


def inputs():
    return (np.arange(2000.0),)
