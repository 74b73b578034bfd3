"""Operations that take another form in a vector loop give the results of the plain one."""

import itertools

import numpy as np
import pytest
from oracle import agree

import triode

EXPONENTS = [2, 3, 4, 1, -1, 0.5, 1.5, 0, -2.5, 8, 8.5, 1.7, -30, np.inf, np.nan]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_power_has_the_same_bits_whatever_the_other_lanes_hold(dtype):
    rng = np.random.default_rng(0)
    awkward = [0.0, -0.0, 1, -1, -2, np.inf, -np.inf, np.nan, 1e-40, 1e30]
    bases = np.concatenate([awkward, rng.lognormal(0, 3, 59)]).astype(dtype)
    x, y = np.array(list(itertools.product(bases, EXPONENTS)), dtype).T.copy()
    grouped = np.argsort(y, kind="stable")
    compiled, interpreted = (
        triode.jit(lambda x, y: x**y, backend=backend, fallback=False)
        for backend in ("cpu", "interpreter")
    )
    expected = interpreted(x, y)
    np.testing.assert_array_equal(compiled(x, y), expected)
    np.testing.assert_array_equal(compiled(x[grouped], y[grouped]), expected[grouped])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(expected, x**y, 4 * np.finfo(dtype).eps, np.finfo(dtype).tiny)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_narrow_integers_divide_exactly(dtype):
    def inputs():
        rng, limits = np.random.default_rng(0), np.iinfo(dtype)
        ends = np.array([limits.min, limits.min + 1, -1, 0, 1, 2, 3, limits.max - 1, limits.max])
        a, b = rng.integers(limits.min, limits.max, (2, 20000)) >> rng.integers(
            limits.bits, size=(2, 20000)
        )
        a[::3] = a[::3] // (b[::3] | 1) * (b[::3] | 1) + rng.integers(-1, 2, len(a[::3]))
        a[:81], b[:81] = np.repeat(ends, 9), np.tile(ends, 9)
        return a.astype(dtype), b.astype(dtype)

    with np.errstate(all="ignore"):
        agree(lambda a, b: (a // b, a % b, a // b[:9, None], a % b[:9, None], a // 7), inputs)


@pytest.mark.parametrize("shape", [(3, 5), (7, 9), (1, 65), (33, 47), (300, 301)])
def test_extrema_and_counts_see_each_element_of_joined_rows_once(shape):
    def summary(a, out):
        out[:] = 2 * a
        return out.max(), a[:, 1:].min(), (a > 0).sum(), (a > 2).any(), (a < 9).all(), a.max(1)

    def inputs():
        a = np.random.default_rng(0).normal(size=shape)
        a[-1, -1], a[0, 1] = 8, -8
        return a, np.zeros(shape)

    agree(summary, inputs, exact=True)


@pytest.mark.parametrize("centres", [3, 12, 30, 66, 200])
def test_the_nearest_centre_is_the_first_of_equals(centres):
    def nearest(points, centres):
        distances = ((points[:, None] - centres[None]) ** 2).sum(-1)
        labels = distances.argmin(1)
        return labels, distances[np.arange(len(points)), labels]

    def inputs():
        rng = np.random.default_rng(0)
        points, chosen = (rng.integers(3, size=(n, 4)).astype(float) for n in (1001, centres))
        points[5, 0] = np.nan
        return points, chosen

    agree(nearest, inputs, exact=True)
