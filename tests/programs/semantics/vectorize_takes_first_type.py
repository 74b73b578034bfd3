"""np.vectorize takes its dtype from the first result."""

import numpy as np


def ramp(v):
    return 0 if v < 0 else v


def kernel(x):
    return np.vectorize(ramp)(x)


def inputs():
    return (np.linspace(-2, 2, 101),)
