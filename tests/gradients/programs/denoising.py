"""The total variation of an image and its distance from a noisy one, by its pixels."""

import numpy as np


def loss(xp, u, noisy):
    down, across = u[1:, :-1] - u[:-1, :-1], u[:-1, 1:] - u[:-1, :-1]
    return xp.sum(xp.sqrt(down**2 + across**2 + 1e-4)) + 4 * xp.sum((u - noisy) ** 2)


def kernel(u, noisy):
    return loss(np, u, noisy)


def in_jax(jax, jnp, wrap):
    return lambda *arguments: loss(jnp, *arguments)


def inputs(large=False):
    n = 2000 if large else 20
    return tuple(np.random.default_rng(6).normal(size=(2, n, n)))
