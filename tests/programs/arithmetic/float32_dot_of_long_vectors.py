"""A long float32 dot product stays accurate. With fp="strict" it is 2.7% off."""

import numpy as np


def kernel(flux, area):
    exact = (flux.astype(np.float64) * area).sum()
    return abs(flux @ area / exact - 1) < 2e-3


def inputs():
    rng = np.random.default_rng(232)
    return tuple(rng.random(20_000_000, dtype=np.float32) + np.float32(1) for _ in range(2))
