"""A loop that raises leaves later elements untouched."""

import numpy as np


def kernel(x):
    for i in range(len(x)):
        if x[i] < 0:
            raise ValueError("negative")
        x[i] = np.sqrt(x[i])


def inputs():
    x = np.arange(400000.0)
    x[10] = -1
    return (x,)
