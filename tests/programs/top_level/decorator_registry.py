"""A decorator adds each term to a list that the kernel loops over."""

import numpy as np

TERMS = []


def term(f):
    TERMS.append(f)
    return f


@term
def gravity(x):
    return 5 * x


def kernel(x):
    for f in TERMS:
        x = f(x)
    return x


def inputs():
    return (np.ones(2),)
