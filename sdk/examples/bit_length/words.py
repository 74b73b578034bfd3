"""The function for CPython. In compiled code, plugin.cpp takes its place."""

import numpy as np


def bit_length(words):
    return np.vectorize(lambda word: int(word).bit_length(), [np.int64])(words)
