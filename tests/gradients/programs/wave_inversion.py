"""The misfit of an acoustic wave at a line of receivers, by the speed of sound in each cell."""

import numpy as np


def kernel(speed, observed, steps):
    n = len(speed)
    factor = (0.4 * speed[1:-1, 1:-1]) ** 2
    old, u = np.zeros((n, n)), np.zeros((n, n))
    misfit = 0.0
    for t in range(steps):
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        old[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - old[1:-1, 1:-1] + factor * laplacian
        old[n // 2, n // 2] += np.sin(0.3 * t)
        old, u = u, old
        misfit += np.sum((u[n // 2 + 3] - observed[t]) ** 2)
    return misfit


def in_jax(jax, jnp, wrap):
    def kernel(speed, observed, steps):
        n = len(speed)
        factor = jnp.pad((0.4 * speed[1:-1, 1:-1]) ** 2, 1)
        source = jnp.zeros((n, n)).at[n // 2, n // 2].set(1)

        def step(state, given):
            (old, u), (t, seen) = state, given
            p = jnp.pad(u, 1)
            laplacian = p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u
            new = 2 * u - old + factor * laplacian + source * jnp.sin(0.3 * t)
            return (u, new), jnp.sum((new[n // 2 + 3] - seen) ** 2)

        dark = jnp.zeros((n, n))
        return jax.lax.scan(wrap(step), (dark, dark), (jnp.arange(steps), observed))[1].sum()

    return kernel


def inputs(large=False):
    n, steps = (300, 300) if large else (16, 20)
    rng = np.random.default_rng(1)
    return rng.uniform(1, 1.5, (n, n)), rng.normal(size=(steps, n)) / 10, steps
