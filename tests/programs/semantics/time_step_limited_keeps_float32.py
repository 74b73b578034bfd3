"""A Python float that wins a min does not widen a float32 array."""

import numpy as np


def kernel(u, speeds):
    dt = min(0.01, 1.0 / speeds.max())
    return u * dt


def inputs():
    return np.ones(1000, np.float32), np.linspace(1, 5, 10)
