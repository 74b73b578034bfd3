"""The cross-entropy of a perceptron with two hidden layers, by its weights."""

import numpy as np

WITH_RESPECT_TO = (0, 1, 2, 3)


def loss(xp, first, second, third, bias, x, labels):
    scores = xp.tanh(xp.tanh(x @ first + bias) @ second) @ third
    scores = scores - scores.max(axis=1, keepdims=True)
    return xp.mean(xp.log(xp.exp(scores).sum(axis=1)) - scores[xp.arange(len(x)), labels])


def kernel(first, second, third, bias, x, labels):
    return loss(np, first, second, third, bias, x, labels)


def in_jax(jax, jnp, wrap):
    return lambda *arguments: loss(jnp, *arguments)


def inputs(large=False):
    count, width = (4096, 256) if large else (30, 14)
    rng = np.random.default_rng(3)
    weights = [rng.normal(size=(width, n)) / width**0.5 for n in (width, width, 16)]
    return (
        *weights,
        rng.normal(size=width),
        rng.normal(size=(count, width)),
        rng.integers(0, 16, count),
    )
