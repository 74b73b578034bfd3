"""math.fsum keeps a small term under two larger scales that cancel."""

import math

import numpy as np


def kernel(x):
    return math.fsum(x)


def inputs():
    return (np.array([1e40, 1e20, 1.0, -1e20, -1e40]),)
