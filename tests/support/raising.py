"""Functions that raise between writes to an argument, with the type that each raises."""

import math

import numpy as np


def in_place(x, where):
    for i in range(len(x)):
        x[i] = math.sqrt(x[i]) + 1


def gathered(x, where):
    x *= 2
    x[:] = x[::-1][where] + 1
    x[0] = 7


def before_and_after(x, where):
    x += 1
    total = x[where].sum()
    x -= total


def over_steps(x, where):
    for step in range(20):
        x[1:] = x[:-1] + 1
        if x[0] + step > 9:
            raise FloatingPointError("unstable")


def first_of_two_types(x, where):
    out = np.empty(len(x))
    for i in range(len(x)):
        out[i] = math.sqrt(x[i]) + x[where[i]]
    return out


def rows_of_two_types(x, where, unequal):
    out = np.empty(len(x) // 10)
    for i in range(len(out)):
        gathered = x[where[10 * i : 10 * i + 10]]
        out[i] = x[: 10 + int(where[10 * i] == unequal)] @ gathered
    return out


def size_before_index(x, where):
    return rows_of_two_types(x, where, 20)


def index_before_size(x, where):
    return rows_of_two_types(x, where, len(x) - 10)


def index_alone(x, where):
    return rows_of_two_types(x, where, -1)


def known_when_compiling(x, where):
    x[3] = 0
    return x + np.ones(len(x) + 1)


CASES = {
    in_place: ValueError,
    gathered: IndexError,
    before_and_after: IndexError,
    over_steps: FloatingPointError,
    first_of_two_types: ValueError,
    size_before_index: ValueError,
    index_before_size: IndexError,
    index_alone: IndexError,
    known_when_compiling: ValueError,
}


def inputs(size=200_000):
    """The negative element comes just before the middle, and the bad index just after it."""
    x, where = np.arange(size, dtype=float), np.arange(size)
    x[size // 2 - 1], where[size // 2 + 1] = -1, size
    return x, where
