"""Veltkamp's splitting rounds a number to 11 significant bits, as half precision would."""

import numpy as np


def kernel(x):
    scaled = x * (2.0**42 + 1)
    return scaled - (scaled - x)


def inputs():
    return (np.random.default_rng(13).uniform(1, 2, 100000),)
