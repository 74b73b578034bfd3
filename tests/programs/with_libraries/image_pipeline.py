"""Removes speckle from a picture, sharpens it, and finds its edges and its corners."""

import numpy as np
from scipy import ndimage, signal


def kernel(image):
    clean = ndimage.median_filter(image, size=3)
    sharp = clean + 1.5 * (clean - ndimage.gaussian_filter(clean, 2.0))
    across, down = ndimage.sobel(sharp, 1), ndimage.sobel(sharp, 0)
    edges = signal.convolve2d(np.hypot(across, down), np.ones((3, 3)) / 9, "same", "symm")
    xx = ndimage.uniform_filter(across * across, 5)
    yy = ndimage.uniform_filter(down * down, 5)
    xy = ndimage.uniform_filter(across * down, 5)
    response = xx * yy - xy * xy - 0.05 * (xx + yy) ** 2
    return edges, ndimage.maximum_filter(response, size=5, mode="nearest")


def inputs(large=False):
    shape = (900, 1200) if large else (21, 30)
    rows, columns = np.indices(shape)
    squares = (rows // 9 + columns // 13) % 2
    return (squares + np.random.default_rng(0).normal(0, 0.1, shape),)
