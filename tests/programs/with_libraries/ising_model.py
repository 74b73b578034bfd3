"""Metropolis sweeps of a square lattice of spins, one random site at a time."""

import numpy as np


def kernel(spins, beta, sweeps):
    np.random.seed(7)
    n = len(spins)
    magnetisation = np.empty(sweeps)
    for sweep in range(sweeps):
        for _ in range(n * n):
            i = np.random.randint(0, n)
            j = np.random.randint(0, n)
            around = (
                spins[(i + 1) % n, j] + spins[i - 1, j] + spins[i, (j + 1) % n] + spins[i, j - 1]
            )
            cost = 2 * spins[i, j] * around
            if cost <= 0 or np.random.rand() < np.exp(-beta * cost):
                spins[i, j] = -spins[i, j]
        magnetisation[sweep] = spins.sum() / n**2
    return magnetisation


def inputs(large=False):
    n = 100 if large else 10
    return np.random.default_rng(0).choice([-1, 1], (n, n)), 0.42, 12 if large else 3
