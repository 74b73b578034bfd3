"""Particles in a double well, with friction and thermal noise, by the BAOAB scheme."""

import numpy as np


def force(x):
    return 4 * x * (1 - x * x)


def kernel(x, v, steps, dt, friction, temperature):
    np.random.seed(7)
    damping = np.exp(-friction * dt)
    kick = np.sqrt(temperature * (1 - damping**2))
    energy = np.empty(steps)
    for step in range(steps):
        v += dt / 2 * force(x)
        x += dt / 2 * v
        v[:] = damping * v + np.random.normal(0.0, kick, len(v))
        x += dt / 2 * v
        v += dt / 2 * force(x)
        energy[step] = np.mean(v * v) / 2
    return energy


def inputs(large=False):
    n = 4000 if large else 51
    return np.linspace(-1.5, 1.5, n), np.zeros(n), 1000 if large else 20, 0.01, 2.0, 0.4
