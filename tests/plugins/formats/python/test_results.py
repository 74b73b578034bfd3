"""What a function can return besides arrays, numbers, tuples and lists."""

import collections
import dataclasses

import numpy as np
from examples import agrees, refused

import triode

Fit = collections.namedtuple("Fit", "slope rest")


@dataclasses.dataclass(frozen=True)
class Outcome:
    x: object
    message: str = "converged"


@agrees(np.arange(50.0), np.arange(3.0), np.zeros(0), cpu=True)
def test_growing_lists(a):
    plain, scalars, rows, pairs = [], [], [], []
    for i, x in enumerate(a):
        if x % 2:
            plain.append(i)
            scalars.append(x)
            rows.append(a * x)
            pairs.append((i, [x, float(x)]))
    return plain, scalars, (rows, pairs)


@agrees(np.arange(3.0), -np.ones(3))
def test_records(a):
    if a[0] < 0:
        return Outcome(None, "negative" if a[1] < 0 else "mixed"), None
    return Outcome(Fit(a[1], a[2:])), {"sum": a.sum(), "parts": {"a": a + 1}}


def test_a_program_gives_them_too():
    def fit(a):
        return Fit(a[0], np.linalg.slogdet(np.diag(a)))

    result = triode.jit(fit, backend="interpreter").program(np.ones(2))(np.ones(2))
    assert result == Fit(1, (1, 0))
    assert type(result.rest) is type(np.linalg.slogdet([[1]]))


@refused("make them alike", np.ones(2))
def test_unlike_returns(a):
    if a[0] > 0:
        return Fit(1, 2)
    return 1, 2
