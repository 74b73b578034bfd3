"""Softmax over rows: five NumPy operations that fuse into one pass."""

import numpy as np


def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def inputs():
    return np.sin(np.arange(2048.0 * 1024)).reshape(2048, 1024)
