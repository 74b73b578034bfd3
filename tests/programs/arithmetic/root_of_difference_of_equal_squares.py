"""A particle at rest has momentum sqrt(E**2 - m**2) = 0, not NaN."""

import numpy as np


def kernel(energy, mass):
    return np.sqrt(energy**2 - mass**2)


def inputs():
    rng = np.random.default_rng(2)
    mass = rng.uniform(0.1, 5, 100000)
    energy = mass + rng.random(100000)
    energy[::5] = mass[::5]
    return energy, mass
