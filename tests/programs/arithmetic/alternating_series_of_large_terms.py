"""Summing in order keeps neighbouring terms cancelling."""

import numpy as np


def kernel(x):
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    return total


def inputs():
    big = np.random.default_rng(75).uniform(1e14, 1e15, 40000)
    return (np.append(np.stack([big, -big], 1).ravel(), 3.25),)
