"""Expanding squared distances gives exactly 0 on the diagonal when all three terms are summed alike."""

import numpy as np


def kernel(x):
    squares = (x * x).sum(axis=1)
    gram = (x[:, None, :] * x[None, :, :]).sum(axis=2)
    return np.isnan(np.sqrt(squares[:, None] + squares[None, :] - 2 * gram)).sum()


def inputs():
    return (np.random.default_rng(25).random((300, 40)),)
