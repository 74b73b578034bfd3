"""Alternating gains and losses keep a running product near 1."""

import numpy as np


def kernel(factors):
    wealth = 1.0
    for f in factors:
        wealth *= f
    return wealth


def inputs():
    return (np.resize([1.25, 0.8], 200000),)
