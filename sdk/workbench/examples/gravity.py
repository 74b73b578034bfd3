"""The pull of every body on every other, by broadcasting. Its temporaries need never exist."""

import numpy as np


def accelerations(position, mass):
    apart = position[None, :, :] - position[:, None, :]
    cubed = ((apart**2).sum(axis=2) + 0.01) ** 1.5
    return (apart * (mass / cubed)[:, :, None]).sum(axis=1)


def inputs():
    n = 1500
    return np.sin(np.arange(3.0 * n)).reshape(n, 3), np.full(n, 1.0 / n)
