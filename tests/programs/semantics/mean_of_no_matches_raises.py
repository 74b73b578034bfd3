"""With no matches the Python total is divided by a zero count, which raises."""

import numpy as np


def kernel(x, level):
    total, count = 0.0, 0
    for v in x:
        if v > level:
            total += v
            count += 1
    return total / count


def inputs():
    return np.random.default_rng(49).random(1000), 2.0
