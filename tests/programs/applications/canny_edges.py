"""Canny edge detection in a colour image: blur, Sobel, thinning and hysteresis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LUMA = np.array([0.299, 0.587, 0.114])
SOBEL = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 8
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))


def correlate(image, stencil):
    padded = np.pad(image, stencil.shape[0] // 2, mode="edge")
    return np.einsum("ijkl,kl->ij", sliding_window_view(padded, stencil.shape), stencil)


def gaussian(sigma, radius=2):
    g = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.outer(g, g) / g.sum() ** 2


def thin(magnitude, angle):
    sector = np.rint(angle / (np.pi / 4)).astype(int) % 4
    keep = np.zeros(magnitude.shape, dtype=bool)
    for s, (dy, dx) in enumerate(DIRECTIONS):
        ahead = np.roll(magnitude, (-dy, -dx), axis=(0, 1))
        behind = np.roll(magnitude, (dy, dx), axis=(0, 1))
        keep |= (sector == s) & (magnitude > ahead) & (magnitude > behind)
    keep[0, :] = keep[-1, :] = keep[:, 0] = keep[:, -1] = False
    return np.where(keep, magnitude, 0.0)


def hysteresis(strong, weak):
    edges = strong
    while True:
        grown = edges.copy()
        grown[1:] |= edges[:-1]
        grown[:-1] |= edges[1:]
        grown = weak & (grown | np.roll(grown, 1, axis=1) | np.roll(grown, -1, axis=1))
        if np.array_equal(grown, edges):
            return edges
        edges = grown


def kernel(rgb, sigma=1.2, low=0.1, high=0.3):
    grey = (rgb.astype(np.float64) / 255) @ LUMA
    smooth = correlate(grey, gaussian(sigma))
    gx, gy = correlate(smooth, SOBEL), correlate(smooth, SOBEL.T)
    magnitude = np.hypot(gx, gy)
    ridges = thin(magnitude / magnitude.max(), np.arctan2(gy, gx))
    edges = hysteresis(strong=ridges > high, weak=ridges > low)
    return edges, magnitude, np.count_nonzero(edges)


def inputs(large=False):
    rng = np.random.default_rng(7)
    h, w = (1000, 1400) if large else (200, 280)
    y, x = np.ogrid[:h, :w]
    image = np.full((h, w, 3), 90.0)
    for cy, cx, r in rng.uniform([0, 0, h / 20], [h, w, h / 5], size=(15, 3)):
        image[(y - cy) ** 2 + (x - cx) ** 2 < r**2] = rng.uniform(30, 225, size=3)
    image += rng.normal(scale=6, size=image.shape)
    return (np.clip(image, 0, 255).astype(np.uint8),)
