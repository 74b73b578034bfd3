"""A profile minus its own value at the cut-off is 0 there, so the root exists."""

import numpy as np


def kernel(r, cutoffs):
    out = np.empty((len(cutoffs), len(r)))
    for k in range(len(cutoffs)):
        out[k] = np.sqrt(np.cos(np.minimum(r, cutoffs[k])) - np.cos(cutoffs[k]))
    return out


def inputs():
    return np.linspace(0, 3, 512), np.linspace(0.5, 2.5, 100)
