"""LAPACK's solvers, with the same parameters, as plain loops that can be differentiated."""

import numpy as np


def _size(x):
    return abs(x.real) + abs(x.imag)


def _as_columns(x):
    return x[:, None] if x.ndim == 1 else x


def _exchange(a, i, j):
    row = a[i].copy()
    a[i] = a[j]
    a[j] = row


def _substitute(a, x, is_lower, is_unit):
    for step in range(len(a)):
        k = step if is_lower else len(a) - 1 - step
        x[k] -= a[k, :k] @ x[:k] if is_lower else a[k, k + 1 :] @ x[k + 1 :]
        if not is_unit:
            x[k] /= a[k, k]


def _turned(a, trans):
    return a if trans == "N" else a.T if trans == "T" else a.T.conj()


def _first_zero(diagonal):
    """Counting from one, or else zero."""
    return (
        np.argmax(np.concatenate((diagonal == 0, [True]))) + 1
        if np.any(diagonal == 0)
        else np.int64(0)
    )


def _getrf(m, n, a, _, pivots):
    for k in range(len(pivots)):
        pivot = k + int(np.argmax(_size(a[k:, k])))
        pivots[k] = pivot + 1
        _exchange(a, k, pivot)
        if a[k, k] != 0:
            a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]
    return _first_zero(a.diagonal())


def _getrs(trans, n, count, lu, _, pivots, x, __):
    x, a = _as_columns(x), _turned(lu, trans)
    if trans == "N":
        for k in range(n):
            _exchange(x, k, pivots[k] - 1)
    _substitute(a, x, True, trans == "N")
    _substitute(a, x, False, trans != "N")
    if trans != "N":
        for k in range(n - 1, -1, -1):
            _exchange(x, k, pivots[k] - 1)
    return 0


def _gesv(n, count, a, _, pivots, x, __):
    x[...] = np.linalg.solve(a, x)
    return 0


def _potrf(triangle, n, a, _):
    rows, columns = np.indices(a.shape, sparse=True)
    is_read = rows >= columns if triangle == "L" else rows <= columns
    a[...] = np.where(is_read, np.linalg.cholesky(a, upper=triangle == "U"), a)
    return 0


def _potrs(triangle, n, count, factor, _, x, __):
    lower = factor if triangle == "L" else factor.T.conj()
    _substitute(lower, _as_columns(x), True, False)
    _substitute(lower.T.conj(), _as_columns(x), False, False)
    return 0


def _trtrs(triangle, trans, diagonal, n, count, a, _, x, __):
    _substitute(
        _turned(a, trans), _as_columns(x), (triangle == "L") == (trans == "N"), diagonal == "U"
    )
    return 0 if diagonal == "U" else _first_zero(a.diagonal())


def _gbsv(n, below, above, count, band, _, pivots, x, __):
    """The element (i, j) of the matrix lies at (width + i - j, j)."""
    x, width = _as_columns(x), below + above
    for k in range(n):
        reach = min(below, n - 1 - k)
        shift = int(np.argmax(_size(band[width : width + reach + 1, k])))
        _exchange(x, k, k + shift)
        for j in range(k, min(k + width + 1, n)):
            row = width + k - j
            band[row, j], band[row + shift, j] = band[row + shift, j], band[row, j]
        for i in range(1, reach + 1):
            factor = band[width + i, k] / band[width, k]
            x[k + i] -= factor * x[k]
            for j in range(k + 1, min(k + width + 1, n)):
                band[width + k + i - j, j] -= factor * band[width + k - j, j]
    for k in range(n - 1, -1, -1):
        for j in range(k + 1, min(k + width + 1, n)):
            x[k] -= band[width + k - j, j] * x[j]
        x[k] /= band[width, k]
    return _first_zero(band[width])


def _gtsv(n, count, lower, middle, upper, x, _):
    band = np.zeros((4, n), x.dtype)
    band[1, 1:], band[2], band[3, :-1] = upper, middle, lower
    return _gbsv(n, 1, 1, count, band, 4, None, x, n)


def _lower_band(triangle, band):
    """A function that gives the place in the band of the element (i, j) of L, or of its adjoint."""
    return lambda i, j: (i - j, j) if triangle == "L" else (len(band) - 1 + j - i, i)


def _pbtrf(triangle, n, width, band, _):
    at = _lower_band(triangle, band)
    for j in range(n):
        if not band[at(j, j)].real > 0:
            return j + 1
        band[at(j, j)] = np.sqrt(band[at(j, j)].real)
        for i in range(j + 1, min(j + width + 1, n)):
            band[at(i, j)] /= band[at(j, j)]
            for k in range(j + 1, i + 1):
                band[at(i, k)] -= band[at(i, j)] * np.conj(band[at(k, j)])
    return 0


def _pbtrs(triangle, n, width, count, band, _, x, __):
    x, at = _as_columns(x), _lower_band(triangle, band)
    lower = band if triangle == "L" else band.conj()
    for i in range(n):
        for j in range(max(i - width, 0), i):
            x[i] -= lower[at(i, j)] * x[j]
        x[i] /= lower[at(i, i)]
    for j in range(n - 1, -1, -1):
        for i in range(j + 1, min(j + width + 1, n)):
            x[j] -= np.conj(lower[at(i, j)]) * x[i]
        x[j] /= lower[at(j, j)]
    return 0


_IN_LOOPS = {
    "getrf": _getrf,
    "getrs": _getrs,
    "gesv": _gesv,
    "potrf": _potrf,
    "potrs": _potrs,
    "trtrs": _trtrs,
    "gbsv": _gbsv,
    "gtsv": _gtsv,
    "pbtrf": _pbtrf,
    "pbtrs": _pbtrs,
}
