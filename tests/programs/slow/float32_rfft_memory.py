"""A float32 transform of 20 million samples: peak memory and time."""

import numpy as np


def kernel(x):
    return np.fft.rfft(x)


def inputs():
    return (np.random.default_rng(0).random(20_000_000, np.float32),)
