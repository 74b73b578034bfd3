"""Variables that are None or a value, depending on data."""

import numpy as np
from examples import agrees, raising

VECTORS = (
    np.array([1.0, -2.0, 3.0, -4.0]),
    np.array([1.0, 2.0]),
    np.array([-1.0, 5.0]),
    np.zeros(0),
)


def first_negative(a):
    for i in range(len(a)):
        if a[i] < 0:
            return i
    return None


@agrees(*VECTORS, cpu=True)
def test_best_so_far(a):
    best, where, prefix = None, None, None
    for i, x in enumerate(a):
        if x < 0 and (best is None or x < best):
            best, where, prefix = x, i, a[:i] * 2
    return best, (where, prefix), 0.0 if prefix is None else float(prefix.sum())


@agrees(*VECTORS)
def test_tests(a):
    k = first_negative(a)
    return (
        k is None,
        k is not None,
        k == 1,
        k != None,  # noqa: E711
        not k,
        k or 7,
        k in (None, 0),
        isinstance(k, int),
    )


@agrees(*VECTORS)
def test_none_has_its_meaning_for_numpy(a):
    k = first_negative(a)
    top = None if k is None else a[k]
    return a[:k] + 0, np.clip(a, -3.0, top)


@agrees(*VECTORS[::2], *(raising(TypeError, v) for v in VECTORS[1::2]))
def test_arithmetic_raises(a):
    return -first_negative(a) + 1


@agrees(*VECTORS[1:3], *(raising(AttributeError, v) for v in VECTORS[::3]))
def test_attribute_raises(a):
    part = a[1:] if a.sum() > 0 else None
    return part.size, len(part)


@agrees(*VECTORS[::2], *(raising(TypeError, v) for v in VECTORS[1::2]))
def test_call_raises(a):
    return np.sqrt(first_negative(a))


@agrees(*VECTORS)
def test_default_and_reset(a):
    entry, gains, previous = None, 0.0, None
    k = 0
    while k < len(a):
        if entry is None:
            entry = (k, float(a[k]))
        elif a[k] > entry[1]:
            gains += float(a[k]) - entry[1]
            entry = None
        if previous is not None:
            previous += 1
        previous = a * k
        k += 1
    if entry is None:
        entry = (-1, 0.0)
    return entry, gains, previous
