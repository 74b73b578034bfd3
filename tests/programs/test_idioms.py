"""What `auto` recognises, at sizes where its tiles, parts and threads come into play."""

import numpy as np
import pytest
from oracle import agree

import triode


def waves(u, v, source, steps):
    for t in range(steps):
        u[0, :] = source[t]
        old = u.copy()
        u[1:-1, 1:-1] += 0.1 * (v[2:, 1:-1] - v[:-2, 1:-1]) + 0.2 * (old[:-2, 2:] - old[2:, :-2])
        v[2:-2] -= 0.1 * (u[4:] - u[:-4])
        v[-1] = v[-3]


def lower_products(a, b):
    c = np.zeros((len(a), len(a)))
    for i in range(len(a)):
        for k in range(a.shape[1]):
            c[i, : i + 1] += a[: i + 1, k] * b[i, k] - 2.0 * b[: i + 1, k] * a[i, k]
    return c


def filter_bank(signal, taps):
    out = np.empty((len(signal) - len(taps) + 1, taps.shape[2]))
    for i in range(len(out)):
        out[i] = (signal[i : i + len(taps), :, None] * taps).sum(axis=(0, 1))
    return out


def normal_equations(a, x):
    return (a @ x) @ a


def deposit(x, weights):
    grid = np.zeros(50)
    np.add.at(grid, (x * 40).astype(np.int64) - 7, weights)
    return grid


def clipped_mean(a, b):
    high = a > 0.6
    a[high] = np.sqrt(a[high]) - b[high]
    return b[high].mean()


def smoothing(a):
    forward = np.empty_like(a)
    forward[:, 0] = a[:, 0]
    for j in range(1, a.shape[1]):
        forward[:, j] = 0.5 * forward[:, j - 1] + a[:, j]
    for j in range(a.shape[1] - 2, -1, -1):
        a[:, j] = 0.25 * a[:, j + 1] + forward[:, j]


def shortest_paths(d):
    for k in range(len(d)):
        d[:] = np.minimum(d, d[:, k, None] + d[k])


def rotate(points, matrix):
    return np.linalg.norm(points @ matrix - points.mean(axis=0), axis=1)


def leapfrog(e, h, steps):
    for t in range(steps):
        h[:-1, :-1] -= 0.2 * (e[1:, :-1] - e[:-1, 1:])
        e[1:, 1:, 1:] -= 0.2 * (h[1:, :-1, 1:] - h[:-1, 1:, :-1])
        e[40, 50, 60] += t


def ripples(old, now, steps):
    new = np.zeros_like(now)
    for _ in range(steps):
        around = now[2:, 1:-1, 1:-1] + now[1:-1, :-2, 1:-1] + now[1:-1, 1:-1, 2:]
        new[1:-1, 1:-1, 1:-1] = 0.3 * around - old[1:-1, 1:-1, 1:-1]
        old, now, new = now, new, old
    return now


def advection(u, shift):
    ahead = np.roll(u, (1, -1), axis=(0, 1))
    return np.where(ahead > u, np.exp(ahead), np.roll(u, shift, axis=1)), np.sum(ahead > u)


def two_histograms(x, weights):
    return np.histogram(x, 30, weights=weights)[0] / np.histogram(x, 30)[0]


def pair_forces(x):
    i, j = np.triu_indices(len(x), k=1)
    push = x[i] - x[j]
    close = np.abs(push) < 0.3
    total = np.zeros_like(x)
    np.add.at(total, i[close], push[close])
    return total, np.sum(push[close] ** 2)


def shock_tube(state, steps):
    for _ in range(steps):
        density, momentum, energy = state
        flux = np.array([momentum, momentum**2 / (1 + density), energy * momentum])
        state[:, 1:-1] -= 0.01 * (flux[:, 2:] - flux[:, :-2])


def slopes(n):
    y, x = np.mgrid[:n, :n]
    gradient = np.stack([np.sin(x * 0.1 + y), np.cos(x - y * 0.2)])
    return np.hypot(gradient[0, 1:], gradient[1, :-1])


CASES = [
    (shock_tube, "MapFusion", [(3, 30_001), 5]),
    (slopes, "ArraySplitting", [301]),
    (leapfrog, "TimeTiling", [(101, 93, 110), (101, 93, 110), 19]),
    (ripples, "RotationUnrolling", [(91, 83, 100), (91, 83, 100), 53]),
    (advection, "IndexSetSplitting", [(203, 301), -1234]),
    (two_histograms, "CommonSubgraphElimination", [(100_003,), (100_003,)]),
    (pair_forces, "AccumulatorPromotion", [(701,)]),
    (waves, "TimeTiling", [(1201, 503), (1201, 503), (19,), 19]),
    (lower_products, "LiftEinsum", [(67, 45), (67, 45)]),
    (filter_bank, "LiftEinsum", [(301, 3), (5, 3, 17)]),
    (normal_equations, "MapLoopInterchange", [(1003, 301), (301,)]),
    (deposit, "PartialResults", [(100_003,), (100_003,)]),
    (clipped_mean, "MaskFusion", [(301, 403), (301, 403)]),
    (smoothing, "MoveLoopIntoMap", [(203, 301)]),
    (shortest_paths, "InPlaceUpdate", [(131, 131)]),
    (rotate, "InlineMatmul", [(50_001, 3), (3, 3)]),
]


# These steps regroup sums.
ONLY_FAST = {"AccumulatorPromotion", "LiftEinsum", "PartialResults"}


@pytest.mark.parametrize(("function", "step", "shapes"), CASES, ids=[c[0].__name__ for c in CASES])
def test_an_idiom_is_recognised_and_gives_numpys_answer(function, step, shapes):
    def inputs():
        rng = np.random.default_rng(0)
        return [rng.random(shape) if isinstance(shape, tuple) else shape for shape in shapes]

    fp = "fast" if step in ONLY_FAST else "strict"
    steps = triode.jit(function, fp=fp).program(*inputs()).optimize()
    assert any(str(taken).startswith(step) for taken in steps)
    agree(function, inputs, fp=fp)
    if fp == "fast":
        agree(function, inputs, exact=True)
