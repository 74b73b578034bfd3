"""The energy of a network of springs, by the positions of its nodes."""

import numpy as np


def loss(xp, x, first, second, lengths):
    spans = x[first] - x[second]
    return xp.sum((xp.sqrt((spans**2).sum(axis=1)) - lengths) ** 2)


def kernel(x, first, second, lengths):
    return loss(np, x, first, second, lengths)


def in_jax(jax, jnp, wrap):
    return lambda *arguments: loss(jnp, *arguments)


def inputs(large=False):
    nodes = 200_000 if large else 30
    rng = np.random.default_rng(7)
    first = np.repeat(np.arange(nodes), 8)
    second = (first + rng.integers(1, min(nodes, 500), len(first))) % nodes
    return rng.normal(size=(nodes, 3)), first, second, rng.uniform(1, 2, len(first))
