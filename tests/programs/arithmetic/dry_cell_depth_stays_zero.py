"""Removing exactly the available water leaves depth 0, so the wave speed exists."""

import numpy as np


def kernel(h, rate, dt):
    h -= dt * rate
    return np.sqrt(9.81 * h)


def inputs():
    rate = np.random.default_rng(61).random(100000)
    return 0.3 * rate, rate, 0.3
