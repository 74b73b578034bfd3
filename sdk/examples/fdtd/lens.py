"""A flat lens that is to gather a point source's light on a spot off its axis.

The fields lie between two conducting plates, one cell apart, so only Ex, Hy and Hz take part.
"""

import numpy as np
from fdtd import DT, FREQUENCY, pulse, update_e, update_h

CELLS = 128
STEPS = 560
SOURCE = (24, 64)
FOCUS = (98, 86)
REGION = (slice(46, 78), slice(20, 108))
GLASS = 4.0


def permittivity(density):
    """The density is blurred and then sharpened, so the lens has few thin features or greys."""
    for _ in range(2):
        padded = np.pad(density, 1, "edge")
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        density = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
    eps = np.ones((CELLS, CELLS))
    eps[REGION] = 1 + (GLASS - 1) * (1 + np.tanh(10 * (density - 0.5))) / 2
    return eps


def spectrum(eps):
    """The complex amplitude of Ex at the pulse's own frequency."""
    y, z = np.indices(eps.shape) / CELLS - 0.5
    depth = np.maximum(np.maximum(abs(y), abs(z)) - 0.38, 0.0)
    sigma = np.zeros((2, CELLS, CELLS)) + 50.0 * depth**2
    gain = DT / (eps + 0.5 * DT * sigma)
    ex, ey, ez, hx, hy, hz = [np.zeros_like(sigma) for _ in range(6)]
    amplitude = np.zeros(eps.shape, complex)
    for step in range(STEPS):
        update_h(ex, ey, ez, hx, hy, hz)
        update_e(ex, ey, ez, hx, hy, hz, gain, sigma)
        ex[0][SOURCE] += pulse(step * DT)
        amplitude += ex[0] * np.exp(2j * np.pi * FREQUENCY * DT * step)
    return amplitude


def intensity(density):
    return abs(spectrum(permittivity(density))[FOCUS]) ** 2


def views(density):
    """The field and the permittivity, as grids that are one cell deep."""
    eps = permittivity(density)
    return spectrum(eps).real[:, :, None].copy(), eps[:, :, None].copy()
