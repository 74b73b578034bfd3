"""all stops at the first false item, so later indices are never read."""

import numpy as np


def kernel(text, pattern):
    hits = 0
    for i in range(len(text)):
        if all(text[i + j] == pattern[j] for j in range(len(pattern))):
            hits += 1
    return hits


def inputs():
    text = np.random.default_rng(41).integers(1, 4, 3000)
    text[-1] = 0
    return text, np.array([1, 2, 3])
