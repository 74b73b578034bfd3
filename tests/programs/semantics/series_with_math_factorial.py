"""A series divided by math.factorial works past 20 terms."""

import math


def kernel(n, x):
    return sum(x**k / math.factorial(k) for k in range(n))


def inputs():
    return 30, 2.0
