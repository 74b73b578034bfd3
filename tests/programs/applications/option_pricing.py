"""American puts on a binomial tree and a Monte Carlo Asian call, with Black-Scholes prices."""

import math
from typing import NamedTuple

import numpy as np


class Market(NamedTuple):
    spot: float
    rate: float
    vol: float
    maturity: float = 1.0


def norm_cdf(x):
    return 0.5 * (1 + math.erf(x / math.sqrt(2)))


def black_scholes_put(market, strike):
    s, r, vol, t = market
    d1 = (math.log(s / strike) + (r + vol**2 / 2) * t) / (vol * math.sqrt(t))
    d2 = d1 - vol * math.sqrt(t)
    return strike * math.exp(-r * t) * norm_cdf(-d2) - s * norm_cdf(-d1)


def american_put(market, strikes, levels=200):
    dt = market.maturity / levels
    up = math.exp(market.vol * math.sqrt(dt))
    growth = math.exp(market.rate * dt)
    p = (growth - 1 / up) / (up - 1 / up)
    prices = market.spot * up ** np.arange(-levels, levels + 1, 2)
    value = np.maximum(strikes[:, None] - prices, 0)
    for _ in reversed(range(levels)):
        prices = prices[:-1] * up
        hold = (p * value[:, 1:] + (1 - p) * value[:, :-1]) / growth
        value = np.maximum(hold, strikes[:, None] - prices)
    return value[:, 0]


def asian_call(market, strike, shocks, antithetic=True):
    if antithetic:
        shocks = np.concatenate([shocks, -shocks])
    dt = market.maturity / shocks.shape[1]
    returns = (market.rate - 0.5 * market.vol**2) * dt + market.vol * np.sqrt(dt) * shocks
    paths = market.spot * np.exp(np.cumsum(returns, axis=1))
    payoff = np.clip(paths.mean(axis=1) - strike, 0, None)
    return np.exp(-market.rate * market.maturity) * payoff.mean()


def kernel(market, strikes, shocks, levels):
    european = np.array([black_scholes_put(market, k) for k in strikes])
    american = american_put(market, strikes, levels=levels)
    price = asian_call(market, market.spot, shocks)
    bumped = asian_call(market._replace(spot=1.01 * market.spot), market.spot, shocks)
    return european, american, price, (bumped - price) / (0.01 * market.spot)


def inputs(large=False):
    rng = np.random.default_rng(4)
    paths, levels = (80000, 1500) if large else (3000, 250)
    market = Market(spot=100.0, rate=0.04, vol=0.25)
    return market, np.linspace(80, 120, 41), rng.standard_normal((paths, 52)), levels
