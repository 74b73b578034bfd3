"""The Python int that max returns is not narrowed to the array's type."""

import numpy as np


def kernel(samples):
    out = np.zeros(len(samples), np.int64)
    for i in range(len(samples)):
        out[i] = max(samples[i], 1000) * 100
    return out


def inputs():
    return (np.arange(-300, 300, dtype=np.int16),)
