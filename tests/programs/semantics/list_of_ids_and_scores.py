"""An identifier kept in a list beside floats stays exact."""

import numpy as np


def kernel(ids, x):
    log = []
    for i in range(len(ids)):
        if x[i] > 0.5:
            log.append(x[i])
            log.append(ids[i])
    return int(log[-1]) % 1000


def inputs():
    return 2**60 + np.arange(2000), np.random.default_rng(54).random(2000)
