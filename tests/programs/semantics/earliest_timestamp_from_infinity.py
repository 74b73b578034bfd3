"""A minimum that starts at infinity ends as the exact int64 timestamp."""

import numpy as np


def kernel(stamps):
    first = np.inf
    for t in stamps:
        if t < first:
            first = t
    return stamps - first


def inputs():
    return (1_700_000_000_000_000_000 + np.random.default_rng(34).integers(1, 1000, 3000),)
