"""The energy of a cluster of atoms, by their positions."""

import numpy as np


def kernel(x):
    squares = ((x[:, None] - x[None]) ** 2).sum(axis=2) + np.eye(len(x))
    inverse = 1 / (squares * squares * squares)
    return 2 * np.sum(inverse * inverse - inverse)


def in_jax(jax, jnp, wrap):
    def kernel(x):
        squares = sum((c[:, None] - c[None]) ** 2 for c in x.T) + jnp.eye(len(x))
        inverse = 1 / (squares * squares * squares)
        return 2 * jnp.sum(inverse * inverse - inverse)

    return kernel


def inputs(large=False):
    side = 13 if large else 3
    lattice = 1.1 * np.indices((side,) * 3).reshape(3, -1).T.copy()
    return (lattice + np.random.default_rng(2).normal(size=lattice.shape) / 20,)
