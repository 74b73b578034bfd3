"""The distance of a viscous Burgers flow from a target, by its first state and its viscosity."""

import numpy as np

WITH_RESPECT_TO = (0, 1)


def kernel(u, viscosity, target, steps):
    for _ in range(steps):
        left, right = np.roll(u, 1), np.roll(u, -1)
        u = u - 0.05 * u * (right - left) + viscosity * (right - 2 * u + left)
    return np.sum((u - target) ** 2)


def in_jax(jax, jnp, wrap):
    def kernel(u, viscosity, target, steps):
        def step(u, _):
            left, right = jnp.roll(u, 1), jnp.roll(u, -1)
            return u - 0.05 * u * (right - left) + viscosity * (right - 2 * u + left), None

        return jnp.sum((jax.lax.scan(wrap(step), u, length=steps)[0] - target) ** 2)

    return kernel


def inputs(large=False):
    n, steps = (20_000, 1000) if large else (40, 15)
    x = np.linspace(0, 2 * np.pi, n, endpoint=False)
    return np.sin(x) + 0.3 * np.sin(7 * x), 0.2, np.cos(x), steps
