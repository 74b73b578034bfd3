"""A -1 that means "not found" stays negative beside uint64 identifiers."""

import numpy as np


def kernel(ids, scores):
    found = -1
    for i in range(len(ids)):
        if scores[i] > 2:
            found = ids[i]
    return 0 if found < 0 else 1


def inputs():
    return np.arange(100, dtype=np.uint64), np.zeros(100)
