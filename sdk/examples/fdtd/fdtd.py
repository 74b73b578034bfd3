"""Maxwell's equations in three dimensions, by Yee's finite-difference time-domain method.

A dipole sends a pulse at a glass ball, which focuses it. The box has conducting walls, with a
lossy lining to damp their echoes. Lengths are in cells, and the speed of light is one.
"""

import numpy as np

DT = 0.55  # stable below 1 / sqrt(3)
FREQUENCY = 0.1
PULSE_CENTRE = 36.0
PULSE_WIDTH = 16.0


def dx(f):
    return f[1:, :, :] - f[:-1, :, :]


def dy(f):
    return f[:, 1:, :] - f[:, :-1, :]


def dz(f):
    return f[:, :, 1:] - f[:, :, :-1]


def update_h(ex, ey, ez, hx, hy, hz):
    """Faraday's law."""
    hx[:, :-1, :-1] -= DT * (dy(ez[:, :, :-1]) - dz(ey[:, :-1, :]))
    hy[:-1, :, :-1] -= DT * (dz(ex[:-1, :, :]) - dx(ez[:, :, :-1]))
    hz[:-1, :-1, :] -= DT * (dx(ey[:, :-1, :]) - dy(ex[:-1, :, :]))


def update_e(ex, ey, ez, hx, hy, hz, gain, sigma):
    """Ampere's law, with Ohmic loss. Components that lie in a wall stay zero."""
    curl_x = dy(hz[:-1, :-1, 1:-1]) - dz(hy[:-1, 1:-1, :-1])
    loss_x = sigma[:-1, 1:-1, 1:-1] * ex[:-1, 1:-1, 1:-1]
    ex[:-1, 1:-1, 1:-1] += gain[:-1, 1:-1, 1:-1] * (curl_x - loss_x)

    curl_y = dz(hx[1:-1, :-1, :-1]) - dx(hz[:-1, :-1, 1:-1])
    loss_y = sigma[1:-1, :-1, 1:-1] * ey[1:-1, :-1, 1:-1]
    ey[1:-1, :-1, 1:-1] += gain[1:-1, :-1, 1:-1] * (curl_y - loss_y)

    curl_z = dx(hy[:-1, 1:-1, :-1]) - dy(hx[1:-1, :-1, :-1])
    loss_z = sigma[1:-1, 1:-1, :-1] * ez[1:-1, 1:-1, :-1]
    ez[1:-1, 1:-1, :-1] += gain[1:-1, 1:-1, :-1] * (curl_z - loss_z)


def pulse(t):
    delay = t - PULSE_CENTRE
    return np.exp(-((delay / PULSE_WIDTH) ** 2)) * np.sin(2.0 * np.pi * FREQUENCY * delay)


def energy(ex, ey, ez, hx, hy, hz, eps):
    return 0.5 * np.sum(eps * (ex**2 + ey**2 + ez**2) + hx**2 + hy**2 + hz**2)


def kernel(ex, ey, ez, hx, hy, hz, eps, sigma, steps):
    """Advances the six fields in place and returns their energy."""
    nx, ny, nz = ez.shape
    gain = DT / (eps + 0.5 * DT * sigma)
    for step in range(steps):
        update_h(ex, ey, ez, hx, hy, hz)
        update_e(ex, ey, ez, hx, hy, hz, gain, sigma)
        ez[nx // 5, ny // 2, nz // 2] += pulse(step * DT)
    return energy(ex, ey, ez, hx, hy, hz, eps)


def inputs(n=16, steps=20):
    """Arguments for `kernel`: a dark cube of n cells a side, with the ball and the lining."""
    x, y, z = np.indices((n, n, n)) / n - 0.5
    eps = np.where((x + 0.06) ** 2 + y**2 + z**2 < 0.16**2, 2.25, 1.0)
    depth = np.maximum(np.maximum(abs(x), abs(y)), abs(z)) - 0.38
    sigma = 50.0 * np.maximum(depth, 0.0) ** 2
    fields = [np.zeros((n, n, n)) for _ in range(6)]
    return *fields, eps, sigma, steps
