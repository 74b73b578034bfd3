"""Averaging equal whole numbers gives that number, so truncating afterwards keeps a plateau."""

import numpy as np


def kernel(image, passes):
    u = image.astype(np.float64)
    for _ in range(passes):
        u[1:-1] = (u[:-2] + 47 * u[1:-1] + u[2:]) / 49
    return u.astype(np.uint8)


def inputs():
    return np.repeat(np.arange(256, dtype=np.uint8), 400), 4
