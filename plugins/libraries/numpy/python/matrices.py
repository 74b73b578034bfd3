"""Diagonals, triangles and special matrices."""

import numpy as np


def eye(N, M=None, k=0, dtype=float):
    return np._tabulate((N, N if M is None else M), dtype, lambda i: i[1] - i[0] == k)


def identity(n, dtype=float):
    return eye(n, dtype=dtype)


def tri(N, M=None, k=0, dtype=float):
    shape = max(N, 0), max(N if M is None else M, 0)
    return np._tabulate(shape, dtype, lambda i: i[1] - i[0] <= k)


def tril(m, k=0):
    m = np.asarray(m)
    return np.where(tri(*m.shape[-2:], k=k, dtype=bool), m, m.dtype.type(0))


def triu(m, k=0):
    m = np.asarray(m)
    return np.where(tri(*m.shape[-2:], k=k - 1, dtype=bool), m.dtype.type(0), m)


def tril_indices(n, k=0, m=None):
    return np.nonzero(tri(n, m, k, bool))


def triu_indices(n, k=0, m=None):
    return np.nonzero(~tri(n, m, k - 1, bool))


def _matrix_shape(arr):
    if arr.ndim != 2:
        raise ValueError("input array must be 2-d")
    return arr.shape


def tril_indices_from(arr, k=0):
    return tril_indices(_matrix_shape(arr)[0], k, arr.shape[1])


def triu_indices_from(arr, k=0):
    return triu_indices(_matrix_shape(arr)[0], k, arr.shape[1])


def diag_indices(n, ndim=2):
    return (np.arange(n),) * ndim


def _require_cube(a):
    if a.ndim < 2 or a.shape != a.shape[:1] * a.ndim:
        raise ValueError("the array must have two or more dimensions, all of equal length")


def diag_indices_from(arr):
    _require_cube(arr)
    return diag_indices(len(arr), arr.ndim)


def _diagonal(a, offset, writeable):
    """Of the last two axes."""
    corner = a[..., max(-offset, 0) :, max(offset, 0) :]
    shape = (*a.shape[:-2], min(corner.shape[-2:]))
    return np._reindex(corner, shape, lambda i: (*i, i[-1]), writeable)


def diagonal(a, offset=0, axis1=0, axis2=1):
    if np.ndim(a) < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    return _diagonal(np.moveaxis(a, (axis1, axis2), (-2, -1)), offset, False)


def diag(v, k=0):
    v = np.asarray(v)
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    result = np.zeros((len(v) + abs(k),) * 2, v.dtype)
    _diagonal(result, k, True)[...] = v
    return result


def diagflat(v, k=0):
    return diag(np.ravel(v), k)


def fill_diagonal(a, val):
    if a.ndim != 2:
        _require_cube(a)
    line = np._reindex(a, min(a.shape), lambda i: i * a.ndim)
    if np.size(val) > 0:
        line[...] = val if np.ndim(val) == 0 else np.resize(val, len(line))


def trace(a, offset=0, axis1=0, axis2=1, dtype=None, out=None):
    return np.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


def vander(x, N=None, increasing=False):
    x = np.asarray(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    powers = np.ones((len(x), len(x) if N is None else N), np.result_type(x, np.int64))
    for k in range(1, powers.shape[1]):
        powers[:, k] = powers[:, k - 1] * x
    return powers if increasing else powers[:, ::-1].copy()


def mask_indices(n, mask_func, k=0):
    return np.nonzero(mask_func(np.ones((n, n), int), k))
