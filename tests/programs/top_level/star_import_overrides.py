"""A default is overridden by a star import of local settings."""

import numpy as np

DT = 0.5
from params import *  # noqa: E402, F403


def kernel(x):
    return x * DT


def inputs():
    return (np.ones(2),)
