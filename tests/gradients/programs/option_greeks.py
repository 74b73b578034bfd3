"""The price of an Asian option by Monte Carlo, by the spot price, the rate and the volatility."""

import numpy as np

WITH_RESPECT_TO = (0, 1, 2)


def kernel(spot, rate, volatility, noise):
    dt = 1 / len(noise)
    price, total = np.full(noise.shape[1], spot), np.zeros(noise.shape[1])
    for shocks in noise:
        price *= np.exp((rate - volatility**2 / 2) * dt + volatility * np.sqrt(dt) * shocks)
        total += price
    return np.exp(-rate) * np.maximum(total * dt - 100, 0).mean()


def in_jax(jax, jnp, wrap):
    def kernel(spot, rate, volatility, noise):
        dt = 1 / len(noise)

        def step(state, shocks):
            price = state[0] * jnp.exp(
                (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
            )
            return (price, state[1] + price), None

        start = jnp.full(noise.shape[1], spot), jnp.zeros(noise.shape[1])
        total = jax.lax.scan(wrap(step), start, noise)[0][1]
        return jnp.exp(-rate) * jnp.maximum(total * dt - 100, 0).mean()

    return kernel


def inputs(large=False):
    shape = (250, 40_000) if large else (15, 50)
    return 100.0, 0.03, 0.2, np.random.default_rng(8).normal(size=shape)
