"""A user's module: the helpers, classes and globals that the random programs import as `tb`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# These change from call to call.
TABLE = np.zeros(4)
OFFSET = 0


def snap(x):
    """Rounds an inexact value, at thresholds that simple fractions do not fall on."""
    return np.floor(8 * x + 0.3183)


def dominant(square):
    """A well-conditioned matrix."""
    size = square.shape[-1]
    return (square % 3).astype(np.float64) / (4 * size) + np.eye(size)


def definite(square):
    matrix = dominant(square)
    return matrix + matrix.T


def affine(v, d=2, *, scale=-1):
    return scale * v + d


def mirrored(v, d=0):
    return v[::-1] if d > 1 else v


def by_parity(v, d=1):
    if d % 2 == 0:
        return affine(v, scale=2)
    return v - 1


def smeared(v, d=1):
    r = v.copy()
    for _ in range(d % 3):
        r[1:] += r[:-1]
    return r


def scanned(v, d=0):
    r = v.copy()
    for z in range(1, len(r)):
        r[z] = (r[z - 1] + v[z] + d) % 3
    return r


def bumped(v, d=1):
    v[:1] += d
    return v.copy()


def repeated(v, d=0, depth=2):
    return v if depth == 0 else repeated(v + d, d, depth - 1)


def applied(function, *arguments, **keywords):
    return function(*arguments, **keywords)


def adder(amount):
    return lambda v: v + amount


def find(vector, limit):
    for place, value in enumerate(vector):
        if value > limit:
            return place
    return -1


class Pair(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    count: int = 1

    def gap(self):
        return self.left - self.right


@dataclass
class State:
    u: np.ndarray
    step: int = 1

    @property
    def doubled(self):
        return 2 * self.u

    def relax(self, amount=1):
        self.u[1:] = (self.u[:-1] + amount * self.step) % 5

    def advance(self):
        self.u = self.u[::-1] + self.step
        self.step += 1


class Tally:
    def __init__(self, start=0):
        self.total = np.float64(start)
        self.count = 0

    def add(self, value, weight=1):
        self.total += weight * value
        self.count += 1
        return self
