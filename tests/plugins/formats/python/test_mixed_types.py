"""A scalar has the type of the path taken, and so has what is computed from it."""

import math

import numpy as np
import pytest
from examples import agrees, raising

import triode

X = np.array([0.5, -2.0, 3.25, -0.125])
SINGLE = X.astype(np.float32)
NEGATIVE = -abs(X)
SMALL = np.array([5, 0, -7, 300], np.int16)


@agrees(X, SINGLE, NEGATIVE, SMALL, X[:0], cpu=True, exact=True)
def test_totals(x):
    every, positive, count = 0, 0.0, 0
    for v in x:
        every += v
        if v > 0:
            positive += v
        count += v > 1
    return every, positive, count, every * 2, positive / 3, -every, abs(positive)


@agrees(X, SINGLE, SMALL, exact=True)
def test_choices(x):
    return (
        min(0.75, x[0]),
        max(x[1], 0),
        x[1] or 7,
        x[0] > 0 and 2,
        (x[2] if x[2] > 4 else 1e-300) * 2,
        0 < x[0] < 1,
    )


@agrees(X, SINGLE, SMALL, exact=True)
def test_many_results(x):
    return [max(v, 0) for v in (x[0], x[1], x[2], x[3], -x[0], -x[1], -x[2])]


@agrees(X, raising(ZeroDivisionError, NEGATIVE), cpu=True)
def test_only_pythons_zero_raises(x):
    largest = 0.0
    for v in x:
        largest = max(largest, v)
    return 1 / largest


@agrees(SMALL, cpu=True)
def test_pythons_ints_do_not_wrap_with_numpys(x):
    out = np.zeros(len(x), np.int64)
    for i in range(len(x)):
        n = x[i] if x[i] > 0 else 30000
        out[i] = n * n + i
    return out


@agrees((X, np.inf), (X, 1), raising(IndexError, X, 0.5))
def test_only_an_int_can_index(x, limit):
    return x[min(int(x.argmax()), limit)]


@agrees(X, NEGATIVE, SINGLE)
def test_isinstance(x):
    best = max(0, x[0])
    return isinstance(best, int), isinstance(best, np.floating), isinstance(best, (int, np.generic))


@agrees((SINGLE, X), (SINGLE, X / 100), cpu=True)
def test_arrays_take_their_type_from_the_path(u, speeds):
    for _ in range(40):
        u = u - min(1.0, 1 / speeds.max()) * u / 8
        u[0] += u.sum()
    v = np.zeros(u.shape, u.dtype)
    v += u
    return u, v, len(u), u[1:].mean()


@agrees(X, NEGATIVE, SMALL)
def test_an_array_of_scalars(x):
    return np.array([max(x[0], 0), max(x[1], 0)]), np.full(2, min(x[0], 0)), np.sqrt(max(x[0], 4))


@agrees(X, X[1:])
def test_vectorize_takes_the_first_type(x):
    return np.vectorize(lambda v: 0 if v < 0 else v)(x)


@agrees(np.array([2**63 + 5, 7], np.uint64), np.array([1, 7], np.uint64))
def test_a_sentinel_beside_unsigned_ints(ids):
    found = -1
    for v in ids:
        if v > 10:
            found = v
    return found, found < 0, int(found) + 1, float(found)


@agrees(np.array([0, 1, 2, 1] * 10))
def test_a_table_of_unlike_numbers(which):
    table, total = (1, 2.5, np.float32(0.1)), 0.0
    for k in which:
        total += float(table[k] * 3)
    return total, table[which[-1]]


def test_printing(capsys):
    def show(x):
        best = max(0, x[0])
        print(best, f"{best:.2f} {best!r}", [best], 2**70, len(x) ** 30 % 1000)
        print("all:", [max(v, 0) for v in x], 1)

    for x in (X, NEGATIVE, SINGLE):
        show(x)
        expected = capsys.readouterr().out
        triode.jit(show, backend="interpreter")(x)
        assert capsys.readouterr().out == expected


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def solves(a, b):
    for i in range(len(b)):
        total = 0
        for j in range(i):
            total += a[j] * b[j]
        b[i] = max(0, b[i] - total) ** 2 / a[i]


@pytest.mark.parametrize("function", [dot, solves])
@pytest.mark.parametrize("x", [X, SINGLE], ids=["double", "single"])
def test_a_type_that_does_not_matter_is_not_kept(function, x):
    text = str(triode.jit(function, optimize=False).program(x, x.copy()))
    assert "_type" not in text
    assert text.count("return") == 1


@agrees((-8.0, 1 / 3), (8.0, 1 / 3), (-math.inf, 0.5), (0.0, -math.inf), exact=True)
def test_a_negative_float_to_a_fraction_is_complex(base, exponent):
    return base**exponent, abs(1 + base**exponent) > 2


def test_a_complex_power_that_an_array_meets_says_so():
    scaled = triode.jit(lambda x, a: x * a**0.5, backend="interpreter")
    assert scaled(X, 4.0).dtype == np.float64
    with pytest.raises(OverflowError, match="fractional power is complex"):
        scaled(X, -4.0)


@agrees(
    (1e150, 2.0),
    (math.inf, 2.0),
    raising(OverflowError, 1e160, 1.0),
    raising(OverflowError, 2.0, 1e4),
    cpu=True,
    exact=True,
)
def test_a_power_of_floats_that_overflows(base, exponent):
    return base**2, base**exponent


@agrees((1 + 2j, 3 - 7j), (0.1 + 5j, 9 + 0.3j), (1e300j, 1e-5 + 0j), cpu=True, exact=True)
def test_complex_division(a, b):
    return a / b, 1 / b
