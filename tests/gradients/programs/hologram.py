"""The error in the far field of a phase mask, by its phases."""

import numpy as np


def loss(xp, phase, target):
    far = xp.fft.fft2(xp.exp(1j * phase)) / len(phase)
    return xp.sum((far.real**2 + far.imag**2 - target) ** 2)


def kernel(phase, target):
    return loss(np, phase, target)


def in_jax(jax, jnp, wrap):
    return lambda *arguments: loss(jnp, *arguments)


def inputs(large=False):
    n = 1024 if large else 16
    return tuple(np.random.default_rng(5).uniform(0, 2, (2, n, n)))
