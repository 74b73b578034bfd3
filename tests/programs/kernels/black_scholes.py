"""European option prices: a long elementwise chain through helpers."""

import numpy as np

COEFFICIENTS = (0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429)


def normal_cdf(x):
    k = 1 / (1 + 0.2316419 * np.abs(x))
    series = 0.0
    for coefficient in reversed(COEFFICIENTS):
        series = k * (coefficient + series)
    tail = np.exp(-0.5 * x**2) / np.sqrt(2 * np.pi) * series
    return np.where(x > 0, 1 - tail, tail)


def kernel(spot, strike, years, rate, volatility):
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


def inputs(n):
    rng = np.random.default_rng(3)
    count = n * n
    return rng.uniform(5, 30, count), rng.uniform(1, 99, count), rng.uniform(1, 9, count), 0.02, 0.3
