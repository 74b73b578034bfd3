"""Laminar channel flow past a cylinder with the D2Q9 lattice Boltzmann method."""

import numpy as np

VELOCITIES = np.array(
    [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]]
)
WEIGHTS = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)
OPPOSITE = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def equilibrium(rho, u):
    cu = 3.0 * np.einsum("qd,dxy->qxy", VELOCITIES, u)
    usq = 1.5 * (u[0] ** 2 + u[1] ** 2)
    return WEIGHTS[:, None, None] * rho * (1 + cu + 0.5 * cu**2 - usq)


def moments(f):
    rho = f.sum(axis=0)
    u = np.tensordot(VELOCITIES.T, f, axes=1) / rho
    return rho, u


def kernel(u0, solid, steps, viscosity=0.05, force=1e-5):
    omega = 1.0 / (3 * viscosity + 0.5)
    f = equilibrium(np.ones(solid.shape), u0)
    for _ in range(steps):
        rho, u = moments(f)
        u[0] += force / (omega * rho)
        post = f - omega * (f - equilibrium(rho, u))
        # Full-way bounce-back on the walls and the cylinder.
        for q in range(9):
            post[q, solid] = f[OPPOSITE[q], solid]
        for q, (cx, cy) in enumerate(VELOCITIES):
            f[q] = np.roll(post[q], (cx, cy), axis=(0, 1))

    rho, u = moments(f)
    u[:, solid] = 0.0
    vorticity = np.gradient(u[1], axis=0) - np.gradient(u[0], axis=1)
    return rho, u, vorticity


def inputs(large=False):
    rng = np.random.default_rng(1)
    nx, ny, steps = (300, 100, 150) if large else (80, 32, 50)
    x, y = np.meshgrid(np.arange(nx), np.arange(ny), indexing="ij")
    solid = (x - nx // 4) ** 2 + (y - ny // 2) ** 2 < (ny // 8) ** 2
    solid[:, [0, -1]] = True
    u0 = 1e-3 * rng.standard_normal((2, nx, ny))
    u0[0] += 0.04
    u0[:, solid] = 0.0
    return u0, solid, steps
