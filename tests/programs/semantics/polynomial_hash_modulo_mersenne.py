"""A product of two residues is exact before it is reduced."""

import numpy as np


def kernel(data):
    h = 0
    for v in data:
        h = (h * 1000003 + int(v)) % (2**61 - 1)
    return h


def inputs():
    return (np.random.default_rng(30).integers(0, 256, 5000),)
