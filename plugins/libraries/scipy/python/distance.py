"""The module scipy.spatial.distance. A metric is a function of two vectors."""

import math

import numpy as np
import scipy


def _total(u, v, term):
    total = np.float64(0)
    for k in range(len(u)):
        total += term(u[k], v[k])
    return total


def _squared(u, v):
    return _total(u, v, lambda x, y: (x - y) * (x - y))


def _largest(u, v):
    largest = np.float64(0)
    for k in range(len(u)):
        largest = np._where(abs(u[k] - v[k]) > largest, abs(u[k] - v[k]), largest)
    return largest


def _cosine(u, v):
    dot = lambda a, b: _total(a, b, lambda x, y: x * y)
    cosine = dot(u, v) / (np.sqrt(dot(u, u)) * np.sqrt(dot(v, v)))
    return 1 - np._where(abs(cosine) > 1, np.copysign(1, cosine), cosine)


def _share(x, y):
    return abs(x - y) / np._where((x == 0) & (y == 0), 1.0, abs(x) + abs(y))


def _cityblock(u, v):
    return _total(u, v, lambda x, y: abs(x - y))


_METRICS = {
    "euclidean": lambda u, v: np.sqrt(_squared(u, v)),
    "sqeuclidean": _squared,
    "cityblock": _cityblock,
    "chebyshev": _largest,
    "cosine": _cosine,
    "correlation": _cosine,
    "canberra": lambda u, v: _total(u, v, _share),
    "braycurtis": lambda u, v: _cityblock(u, v) / _total(u, v, lambda x, y: abs(x + y)),
    "hamming": lambda u, v: _total(u, v, lambda x, y: np.float64(x != y)) / len(u),
}


def _minkowski(p):
    def distance(u, v):
        if p == 1 or p == 2 or p == np.inf:
            return (
                _cityblock(u, v)
                if p == 1
                else np.sqrt(_squared(u, v))
                if p == 2
                else _largest(u, v)
            )
        return _total(u, v, lambda x, y: abs(x - y) ** p) ** (1 / p)

    if p <= 0:
        raise ValueError("p must be greater than 0")
    return distance


def _metric(name, p):
    if name == "minkowski":
        return _minkowski(2.0 if p is None else p)
    if name not in _METRICS or p is not None:
        np._refuse("the metric '" + name + "' cannot be compiled, or not with p")
    return _METRICS[name]


def _points(points, metric):
    points = np.asarray(points)
    if points.ndim != 2:
        raise ValueError("the points must be a 2-dimensional array")
    if not isinstance(metric, str):
        return points
    np._require_real(points)
    points = points.astype(np.float64, copy=False)
    return points - points.mean(1, keepdims=True) if metric == "correlation" else points


def _delivered(distances, out):
    if out is not None and (out.shape != distances.shape or out.dtype != np.float64):
        raise ValueError("Output array has an incorrect shape or dtype.")
    return np._into(out, distances)


def cdist(XA, XB, metric="euclidean", *, out=None, p=None):
    a, b = _points(XA, metric), _points(XB, metric)
    if a.shape[1] != b.shape[1]:
        raise ValueError("XA and XB must have the same number of columns")
    if not isinstance(metric, str):
        distances = np.empty((len(a), len(b)))
        for i, j in np.ndindex(distances.shape):
            distances[i, j] = metric(a[i], b[j]) if p is None else metric(a[i], b[j], p=p)
        return _delivered(distances, out)
    # With the points of `b` side by side, a row of distances is computed on vectors.
    between, b = _metric(metric, p), np.asfortranarray(b)
    with np.errstate(all="ignore"):
        return _delivered(
            np._tabulate((len(a), len(b)), np.float64, lambda i: between(a[i[0]], b[i[1]])), out
        )


def _pairs_before(row, n):
    return np._index(row * (2 * n - row - 1) // 2)


def pdist(X, metric="euclidean", *, out=None, p=None):
    points = _points(X, metric)
    n = len(points)
    distances = np.empty(n * (n - 1) // 2)

    def fill_row(i, between):
        row = distances[_pairs_before(i, n) : _pairs_before(i + 1, n)]
        for j in range(min(n - 1 - i, len(row))):
            row[j] = between(points[i], points[i + 1 + j])

    if isinstance(metric, str):
        between, points = _metric(metric, p), np.asfortranarray(points)
        with np.errstate(all="ignore"):
            np._each(n, lambda i: fill_row(i[0], between))
    else:
        for i in range(n):
            fill_row(i, metric if p is None else lambda u, v: metric(u, v, p=p))
    return _delivered(distances, out)


def squareform(X, force="no", checks=True):
    given = np.asarray(X)
    if given.ndim not in (1, 2) or force.lower() == ("tovector", "tomatrix")[given.ndim - 1]:
        raise ValueError("The first argument must be a distance vector or matrix, as `force` says")
    if given.ndim == 2:
        if len(given) != given.shape[1] or (
            checks and (np.any(given != given.T) or np.any(given.diagonal() != 0))
        ):
            raise ValueError("a distance matrix must be square and symmetric, with a zero diagonal")
        return given[np.triu_indices(len(given), 1)]
    n = np._index((1 + math.isqrt(1 + 8 * len(given))) // 2)
    if n * (n - 1) != 2 * len(given):
        raise ValueError("Incompatible vector size. It must be a binomial coefficient n choose 2")
    square = np.zeros((n, n), given.dtype)
    for i in range(n):
        square[i, i + 1 :] = square[i + 1 :, i] = given[
            _pairs_before(i, n) : _pairs_before(i + 1, n)
        ]
    return square


def _difference(u, v):
    u, v = np.asarray(u), np.asarray(v)
    if u.ndim != 1 or v.ndim != 1:
        raise ValueError("Input vector should be 1-D.")
    return u - v


def euclidean(u, v):
    return scipy.linalg.norm(_difference(u, v), axis=-1)


def sqeuclidean(u, v):
    step = _difference(*[np.asarray(w, np._inexact(np.asarray(w).dtype)) for w in (u, v)])
    return np.dot(step, step)


def cityblock(u, v):
    return abs(_difference(u, v)).sum()


def chebyshev(u, v):
    return abs(_difference(u, v)).max()
