"""A list that stays empty becomes a float64 array of shape (0,)."""

import numpy as np


def kernel(x):
    pairs = []
    for i in range(len(x) - 1):
        if x[i] > 2:
            pairs.append((i, i + 1))
    return np.array(pairs)


def inputs():
    return (np.random.default_rng(51).random(3000),)
