"""Sines, cosines and tanh never exceed 1, so their inverses exist."""

import numpy as np


def kernel(t, big):
    return (
        np.isnan(np.arccos(np.cos(t))).sum(),
        np.isnan(np.arcsin(np.sin(t + np.float32(np.pi / 2)))).sum(),
        np.isnan(np.sqrt(1 - np.tanh(big) ** 2)).sum(),
        np.isnan(np.arccosh(np.cosh(t))).sum(),
        np.isnan(np.sqrt(1 - np.exp(-t * t))).sum(),
    )


def inputs():
    return np.linspace(-2e-3, 2e-3, 200001, dtype=np.float32), np.linspace(
        0, 30, 200001, dtype=np.float32
    )
