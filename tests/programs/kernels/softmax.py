"""Softmax along the last axis, in single precision."""

import numpy as np


def kernel(scores):
    weights = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return weights / np.sum(weights, axis=-1, keepdims=True)


def inputs(n):
    return (np.random.default_rng(4).standard_normal((3, n, n), dtype=np.float32),)
