"""The likelihood of a mixture of Gaussians, by their weights, means and widths."""

import numpy as np

WITH_RESPECT_TO = (0, 1, 2)


def loss(xp, weights, means, widths, x):
    distances = (((x[:, None] - means) * xp.exp(-widths)) ** 2).sum(axis=2)
    scores = weights - widths.sum(axis=1) - 0.5 * distances
    top = scores.max(axis=1)
    return -xp.sum(top + xp.log(xp.exp(scores - top[:, None]).sum(axis=1)))


def kernel(weights, means, widths, x):
    return loss(np, weights, means, widths, x)


def in_jax(jax, jnp, wrap):
    return lambda *arguments: loss(jnp, *arguments)


def inputs(large=False):
    count, parts, axes = (20_000, 32, 32) if large else (40, 13, 14)
    rng = np.random.default_rng(4)
    means, widths = rng.normal(size=(2, parts, axes)) / 4
    return rng.normal(size=parts), means, widths, rng.normal(size=(count, axes))
