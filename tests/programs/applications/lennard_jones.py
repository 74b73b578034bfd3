"""Velocity Verlet molecular dynamics of a cold Lennard-Jones crystal in a periodic box."""

from dataclasses import dataclass

import numpy as np

FCC_BASIS = np.array([[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]])


@dataclass(frozen=True)
class Potential:
    epsilon: float = 1.0
    sigma: float = 1.0
    cutoff: float = 2.3

    def energy(self, r2):
        s6 = (self.sigma**2 / r2) ** 3
        return 4 * self.epsilon * (s6**2 - s6)


def forces(pos, box, potential):
    i, j = np.triu_indices(len(pos), k=1)
    dr = pos[i] - pos[j]
    dr -= box * np.round(dr / box)
    r2 = np.sum(dr**2, axis=1)
    close = r2 < potential.cutoff**2
    i, j, dr, r2 = i[close], j[close], dr[close], r2[close]

    s6 = (potential.sigma**2 / r2) ** 3
    pair = (24 * potential.epsilon * (2 * s6**2 - s6) / r2)[:, None] * dr
    f = np.zeros_like(pos)
    np.add.at(f, i, pair)
    np.add.at(f, j, -pair)
    return f, np.sum(potential.energy(r2) - potential.energy(potential.cutoff**2))


def kernel(pos, vel, box, steps, dt=0.004):
    potential = Potential()
    pos = pos.copy()
    vel = vel - vel.mean(axis=0)
    f, _ = forces(pos, box, potential)
    energies = []
    for step in range(steps):
        vel += 0.5 * dt * f
        pos = (pos + dt * vel) % box
        f, u = forces(pos, box, potential)
        vel += 0.5 * dt * f
        if step % 5 == 0:
            energies.append((0.5 * np.sum(vel**2), u))
    return pos, vel, np.array(energies)


def inputs(large=False):
    rng = np.random.default_rng(3)
    cells, steps = (5, 50) if large else (3, 25)
    a = 1.58
    corners = np.indices((cells,) * 3).reshape(3, -1).T
    pos = a * (corners[:, None, :] + FCC_BASIS + 0.25).reshape(-1, 3)
    return pos, rng.normal(scale=0.4, size=pos.shape), a * cells, steps
