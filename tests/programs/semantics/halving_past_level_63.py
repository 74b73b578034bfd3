"""Halving by 2 ** level works past level 63."""

import numpy as np


def kernel(levels):
    out = np.empty(levels)
    for k in range(levels):
        out[k] = np.log(1.0 / 2**k)
    return out


def inputs():
    return (80,)
