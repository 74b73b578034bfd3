"""Landau damping of a Langmuir wave with a one-dimensional electrostatic particle-in-cell code."""

import numpy as np

CHARGE_TO_MASS = -1.0


def cloud_in_cell(x, dx, cells):
    s = x / dx
    left = np.floor(s).astype(np.int64)
    return left % cells, (left + 1) % cells, s - left


def electric_field(density, dx):
    k = 2 * np.pi * np.fft.rfftfreq(density.size, d=dx)
    rho_hat = np.fft.rfft(1.0 - density)
    e_hat = np.zeros_like(rho_hat)
    e_hat[1:] = -1j * rho_hat[1:] / k[1:]
    return np.fft.irfft(e_hat, n=density.size)


def kernel(x, v, length, steps, cells=64, dt=0.1):
    x, v = x.copy(), v.copy()
    dx = length / cells
    weight = length / x.size
    history = {"field": [], "kinetic": []}
    for step in range(steps):
        left, right, frac = cloud_in_cell(x, dx, cells)
        counts = np.bincount(left, 1 - frac, cells) + np.bincount(right, frac, cells)
        E = electric_field(counts * weight / dx, dx)

        # The first kick is half a step, to stagger the velocities for leapfrog.
        kick = dt / 2 if step == 0 else dt
        v += CHARGE_TO_MASS * kick * ((1 - frac) * E[left] + frac * E[right])
        x += dt * v
        np.mod(x, length, out=x)

        history["field"].append(0.5 * dx * np.sum(E**2))
        history["kinetic"].append(0.5 * weight * np.dot(v, v))

    distribution, _ = np.histogram(v, bins=40, range=(-5, 5), density=True)
    return E, np.array(history["field"]), np.array(history["kinetic"]), distribution


def inputs(large=False):
    rng = np.random.default_rng(12)
    n, steps = (150000, 80) if large else (10000, 50)
    k, amplitude = 0.5, 0.1
    length = 2 * np.pi / k
    x = (np.arange(n) + 0.5) * length / n
    x = (x - amplitude / k * np.sin(k * x)) % length
    return x, rng.standard_normal(n), length, steps
