"""Pieces of different lengths can be collected and joined."""

import numpy as np


def kernel(x):
    pieces = []
    for row in x:
        pieces.append(row[row > 0.5])
    return np.concatenate(pieces)


def inputs():
    return (np.random.default_rng(52).random((100, 50)),)
