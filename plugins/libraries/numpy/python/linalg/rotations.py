"""Singular values and symmetric eigenvalues by Jacobi's rotations, for a build without LAPACK.

Eigenvectors and singular vectors are not offered, because their signs would differ from LAPACK's.
"""

import numpy as np

_SWEEPS = 60
_UNSETTLED = "the decomposition did not converge"


def _rotation(app, aqq, apq):
    """The c and s of the rotation that zeroes apq in a Hermitian matrix of order two."""
    ratio = (aqq - app) / (2 * abs(apq))
    tangent = np.copysign(1.0, ratio) / (abs(ratio) + np.hypot(1.0, ratio))
    cosine = 1 / np.hypot(1.0, tangent)
    return cosine, cosine * tangent * (apq / abs(apq))


def _rotate_rows(a, p, q, c, s):
    for k in range(a.shape[1]):
        a[p, k], a[q, k] = c * a[p, k] - s * a[q, k], s.conjugate() * a[p, k] + c * a[q, k]


def _sweep_until_diagonal(n, entries, rotate):
    """`entries` reads a pair's submatrix, from a matrix scaled so that none is much above 1."""
    for _ in range(_SWEEPS):
        settled = True
        for p in range(n):
            for q in range(p + 1, n):
                app, aqq, apq = entries(p, q)
                if not abs(apq) <= max(1e-15 * np.sqrt(abs(app * aqq)), 1e-40):
                    rotate(p, q, *_rotation(app, aqq, apq))
                    settled = False
        if settled:
            return True
    return False


def _normalise(a):
    """Scales in place so that squares neither overflow nor vanish, and returns the divisor."""
    largest = np.max(abs(a), initial=0)
    scale = largest if largest > 0 else np.float64(1)
    a /= scale
    return scale


def _diagonalise(a):
    def rotate(p, q, c, s):
        _rotate_rows(a, p, q, c, s)
        _rotate_rows(a.T, p, q, c, s.conjugate())
        a[p, q] = a[q, p] = 0

    scale = _normalise(a)
    settled = _sweep_until_diagonal(
        len(a), lambda p, q: (a[p, p].real, a[q, q].real, a[p, q]), rotate
    )
    a *= scale
    return settled


def _eigenvalues_by_rotation(a):
    work = np.linalg._working_copy(np.tril(a) + np.linalg._adjoint(np.tril(a, -1)))
    np.linalg._for_each(a, lambda i: _diagonalise(work[i]), _UNSETTLED)
    return np.sort(np.diagonal(work, 0, -2, -1).real).astype(np.linalg._real_type(a))


def _orthogonalise(rows, companion, lengths):
    """Turns the rows into orthogonal unit vectors, rotating the companion's with them."""

    def entries(p, q):
        return [np.vdot(rows[k], rows[k]).real for k in (p, q)] + [np.vdot(rows[q], rows[p])]

    def rotate(p, q, c, s):
        _rotate_rows(rows, p, q, c, s)
        _rotate_rows(companion, p, q, c, s)

    scale = _normalise(rows)
    settled = _sweep_until_diagonal(len(rows), entries, rotate)
    lengths[:] = np.linalg.norm(rows, axis=1)
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    lengths *= scale
    return settled


def _decompose(a, vectors):
    """For a wide matrix: U's adjoint, the singular values in no order, and V's adjoint."""
    vh, n = np.linalg._working_copy(a), a.shape[-2]
    uh = np.empty((*a.shape[:-1], n if vectors else 0), vh.dtype)
    uh[...] = np.eye(n, uh.shape[-1])
    values = np.empty(a.shape[:-1])
    np.linalg._for_each(a, lambda i: _orthogonalise(vh[i], uh[i], values[i]), _UNSETTLED)
    return uh, values, vh


def _singular_values_by_rotation(x):
    values = _decompose(x if x.shape[-2] <= x.shape[-1] else x.mT, False)[1]
    return np.sort(values)[..., ::-1].astype(np.linalg._real_type(x), order="C")


def _pseudo_inverse_by_rotation(a, cutoff):
    if a.shape[-2] > a.shape[-1]:
        return _pseudo_inverse_by_rotation(a.mT, cutoff).mT.copy()
    uh, values, vh = _decompose(a, True)
    return np.linalg._adjoint(vh) @ (np.linalg._reciprocals(values, cutoff)[..., None] * uh)


def _fit_by_rotation(a, b, cutoff):
    values = _singular_values_by_rotation(a)
    rank = np.sum(values > cutoff * values.max(initial=0))
    return _pseudo_inverse_by_rotation(a, cutoff) @ b, values, rank
