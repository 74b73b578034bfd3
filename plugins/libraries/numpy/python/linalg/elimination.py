"""Gaussian elimination and Cholesky's method."""

import collections

import numpy as np

SlogdetResult = collections.namedtuple("SlogdetResult", "sign logabsdet")


def _swap_rows(a, i, j):
    for k in range(a.shape[1]):
        a[i, k], a[j, k] = a[j, k], a[i, k]


def _eliminate(a, b):
    """Makes `a` upper triangular, doing the same to `b`. Returns the permutation's sign.

    Whether a singular matrix leaves a pivot of exactly zero depends on the order of operations.
    As in OpenBLAS, an element's corrections are summed before they are subtracted, and a column is
    multiplied by its pivot's reciprocal.
    """
    sign = 1.0
    corrections = np.zeros_like(a)
    for k in range(len(a)):
        for i in range(k, len(a)):
            a[i, k] -= corrections[i, k]
        pivot = k + int(np.argmax(abs(a[k:, k].real) + abs(a[k:, k].imag)))
        if pivot != k:
            for rows in (a, b, corrections):
                _swap_rows(rows, k, pivot)
            sign = -sign
        for j in range(k + 1, len(a)):
            a[k, j] -= corrections[k, j]
        if a[k, k] != 0:
            reciprocal = 1 / a[k, k]
            for i in range(k + 1, len(a)):
                factor = a[i, k] * reciprocal if np.isfinite(reciprocal) else a[i, k] / a[k, k]
                corrections[i, k + 1 :] += factor * a[k, k + 1 :]
                b[i] -= factor * b[k]
    return sign


def _solve_in_place(a, b):
    """Whether it succeeds."""
    _eliminate(a, b)
    for k in range(len(a) - 1, -1, -1):
        if a[k, k] == 0:
            return False
        for j in range(k + 1, len(a)):
            b[k] -= a[k, j] * b[j]
        b[k] /= a[k, k]
    return True


def solve(a, b):
    a, b = np.linalg._squares(a), np.asarray(b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if b.ndim == 0 or b.shape[-2] != a.shape[-1]:
        raise ValueError("solve: the right-hand side must have as many rows as the matrix")
    dtype = np.linalg._result_type(a, b)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = [np.broadcast_to(np.linalg._double(m, dtype), batch + m.shape[-2:]) for m in (a, b)]
    if np.linalg._suits_lapack(a):
        x = np.empty(b.shape, b.dtype)
        np.linalg._factorise("solve", (a, b), (x,), "Singular matrix")
    else:
        work, x = np.linalg._working_copy(a), np.linalg._working_copy(b)
        np.linalg._for_each(a, lambda i: _solve_in_place(work[i], x[i]), "Singular matrix")
    return np.linalg._delivered(x, dtype, a)


def inv(a):
    a = np.linalg._squares(a)
    return solve(a, np.eye(a.shape[-1], dtype=np.linalg._result_type(a)))


def _pivots(a):
    """For each matrix, numbers whose product is its determinant."""
    if np.linalg._suits_lapack(a):
        work = np.linalg._double(a)
        pivots = np.empty(a.shape[:-1], work.dtype)
        np.linalg._factorise("pivots", (work,), (pivots,), None)
        return pivots
    work = np.linalg._working_copy(a)
    signs = np._tabulate(a.shape[:-2], float, lambda i: _eliminate(work[i], work[i][:, :0]))
    pivots = np.diagonal(work, 0, -2, -1).copy()
    pivots[..., :1] *= signs[..., None]
    return pivots


def _log_determinant(a):
    with np.errstate(all="ignore"):
        pivots = _pivots(a)
        sign = np.prod(
            pivots / abs(pivots) if pivots.dtype.kind == "c" else np.copysign(1, pivots), -1
        )
        singular = np.any(pivots == 0, -1)
        parts = (
            np.where(singular, 0, sign),
            np.where(singular, -np.inf, np.sum(np.log(abs(pivots)), -1)),
        )
    return [np.linalg._delivered(part, part.dtype, a) for part in parts]


def slogdet(a):
    a = np.linalg._squares(a)
    sign, size = _log_determinant(a)
    sign, size = sign.astype(np.linalg._result_type(a)), size.astype(np.linalg._real_type(a))
    return SlogdetResult(np._scalar(sign), np._scalar(size))


def _by_minors(a, rows, column=0):
    if len(rows) == 0:
        return np.ones(a.shape[:-2], a.dtype)
    terms = [
        a[..., row, column] * _by_minors(a, rows[:k] + rows[k + 1 :], column + 1)
        for k, row in enumerate(rows)
    ]
    return sum(terms[::2]) - sum(terms[1::2])


def _smooth_determinant(a):
    """It has the determinant's derivatives where a logarithm has none: at a singular matrix.

    Beyond the third order, that holds for the first derivative only.
    """
    a = np.linalg._double(a)
    if a.shape[-1] <= 3:
        return _by_minors(a, tuple(range(np._constant(a.shape[-1]))))
    sign, size = _log_determinant(a)
    smooth = np.array(sign * np.exp(size))
    if np._LAPACK and np.any(sign == 0):
        u, _, vh = np.linalg.svd(np._frozen(np.where(np.isfinite(a), a, 0)))
        rotated = np.linalg._adjoint(u) @ a @ np.linalg._adjoint(vh)
        product = _log_determinant(u @ vh)[0] * np.prod(np.diagonal(rotated, 0, -2, -1), -1)
        smooth[...] = np.where(sign == 0, product, smooth)
    return smooth


def det(a):
    # Through logarithms, so that a partial product cannot overflow.
    a = np.linalg._squares(a)
    sign, size = _log_determinant(a)
    value = np._with_slope_of(sign * np.exp(size), lambda: _smooth_determinant(a))
    return value.astype(np.linalg._result_type(a))


def _cholesky_in_place(a):
    """Whether it succeeds."""
    for i in range(len(a)):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j].conj()) / a[j, j]
        rest = a[i, i].real - np.sum(np._squared_magnitude(a[i, :i]))
        if rest <= 0:
            return False
        a[i, i] = np.sqrt(rest)
        a[i, i + 1 :] = 0
    return True


def cholesky(a, /, *, upper=False):
    a = np.linalg._squares(a)
    if upper:
        return np.linalg._adjoint(cholesky(np.linalg._adjoint(a))).copy()
    problem = "Matrix is not positive definite"
    if np.linalg._suits_lapack(a):
        work = np.linalg._double(a)
        factor = np.empty(a.shape, work.dtype)
        np.linalg._factorise("cholesky", (work,), (factor,), problem)
    else:
        factor = np.linalg._working_copy(a)
        np.linalg._for_each(a, lambda i: _cholesky_in_place(factor[i]), problem)
    return np.linalg._delivered(factor, np.linalg._result_type(a), a)
