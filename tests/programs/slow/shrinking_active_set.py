"""An escape-time iteration keeps only the live complex64 points, by masks, and should beat NumPy."""

import numpy as np


def kernel(z, limit):
    steps = np.zeros(len(z), np.uint32)
    where = np.arange(len(z), dtype=np.uint32)
    z = z.copy()
    for k in range(limit):
        if not len(z):
            break
        np.multiply(z, z, z)
        np.add(z, np.complex64(-0.5 + 0.5j), z)
        gone = abs(z) > 2
        steps[where[gone]] = k + 1
        z, where = z[~gone], where[~gone]
    return steps > 0


def inputs():
    rng = np.random.default_rng(225)
    return (rng.uniform(-1, 1, 80000) + 1j * rng.uniform(-1, 1, 80000)).astype(np.complex64), 40
