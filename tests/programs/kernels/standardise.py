"""Standardising the columns of a table and clipping outliers: reductions across rows."""

import numpy as np


def kernel(table, limit):
    scores = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-9)
    return np.clip(scores, -limit, limit)


def inputs(n):
    return np.random.default_rng(5).normal(3, 2, (2 * n, n)), 2.0
