"""A compensated dot product is accurate for cancelling terms."""

import numpy as np


def halves(a):
    c = 134217729.0 * a
    high = c - (c - a)
    return high, a - high


def kernel(x, y):
    total, lost = 0.0, 0.0
    for i in range(len(x)):
        p = x[i] * y[i]
        xh, xl = halves(x[i])
        yh, yl = halves(y[i])
        t = total + p
        z = t - total
        lost += ((total - (t - z)) + (p - z)) + (xl * yl - (((p - xh * yh) - xl * yh) - xh * yl))
        total = t
    return total + lost


def inputs():
    x, y = np.random.default_rng(74).uniform(1, 2, (2, 2000))
    return np.concatenate([x, x * y]), np.concatenate([y, -np.ones(2000)])
