"""next takes the first match and evaluates nothing after it."""

import numpy as np


def kernel(x):
    return next(i for i in range(len(x)) if x[i + 1] < x[i])


def inputs():
    return (np.sin(np.linspace(0, 3, 500)),)
