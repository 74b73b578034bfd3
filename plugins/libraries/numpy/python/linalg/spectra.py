"""Eigenvalues and singular values, and what rests on them."""

import collections

import numpy as np

EigResult = collections.namedtuple("EigResult", "eigenvalues eigenvectors")
EighResult = collections.namedtuple("EighResult", "eigenvalues eigenvectors")
SVDResult = collections.namedtuple("SVDResult", "U S Vh")

_NO_EIGENVALUES = "Eigenvalues did not converge"
_NO_SVD = "SVD did not converge"


def _general(a, vectors):
    np.linalg._require_lapack()
    a = np.linalg._squares(a)
    np.linalg._require_finite(a, "Array must not contain infs or NaNs")
    n = a.shape[-1]
    parts = np.linalg._results(a, np.complex128, (n,), (n, n if vectors else 0))
    np.linalg._factorise(
        "eig", (np.linalg._double(a),), parts, _NO_EIGENVALUES, *np.linalg._rounding()
    )
    return [
        np.linalg._delivered(m, np.result_type(np.linalg._result_type(a), 1j), a) for m in parts
    ]


def eig(a):
    return EigResult(*_general(a, True))


def eigvals(a):
    return _general(a, False)[0]


def _triangle(UPLO):
    if UPLO not in ("L", "U", "l", "u"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return "L" if UPLO in "Ll" else "U"


def _hermitian(a, UPLO, vectors):
    np.linalg._require_lapack()
    work, n = np.linalg._double(a), a.shape[-1]
    values = np.empty(a.shape[:-1])
    columns = np.empty((*a.shape[:-1], n if vectors else 0), work.dtype)
    triangle = ("triangle", _triangle(UPLO))
    np.linalg._factorise(
        "eigh", (work,), (values, columns), _NO_EIGENVALUES, triangle, *np.linalg._rounding()
    )
    return EighResult(
        np.linalg._delivered(values, np.linalg._real_type(a), a),
        np.linalg._delivered(columns, np.linalg._result_type(a), a),
    )


def eigh(a, UPLO="L"):
    return _hermitian(np.linalg._squares(a), UPLO, True)


def eigvalsh(a, UPLO="L"):
    a = np.linalg._squares(a)
    if np._LAPACK:
        return _hermitian(a, UPLO, False).eigenvalues
    return np.linalg._eigenvalues_by_rotation(a if _triangle(UPLO) == "L" else a.mT)


def _singular(a, left, right):
    """With that many vectors on each side."""
    np.linalg._require_lapack()
    np.linalg._require_finite(a, _NO_SVD)
    work, (m, n) = np.linalg._double(a), a.shape[-2:]
    u, vh = np.linalg._results(a, work.dtype, (m, left), (right, n))
    values = np.empty((*a.shape[:-2], min(m, n)))
    np.linalg._factorise("svd", (work,), (u, values, vh), _NO_SVD, *np.linalg._rounding())
    u, vh = [np.linalg._delivered(part, np.linalg._result_type(a), a) for part in (u, vh)]
    return SVDResult(u, np.linalg._delivered(values, np.linalg._real_type(a), a), vh)


def svdvals(x, /):
    x = np.linalg._matrices(x)
    return _singular(x, 0, 0).S if np._LAPACK else np.linalg._singular_values_by_rotation(x)


def _hermitian_svd(a):
    values, vectors = eigh(a)
    order = np.argsort(abs(values))[..., ::-1]
    values = np.take_along_axis(values, order, -1)
    u = np.take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, abs(values), np.linalg._adjoint(u * np.copysign(1, values)[..., None, :]))


def svd(a, full_matrices=True, compute_uv=True, hermitian=False):
    a = np.linalg._matrices(a)
    if hermitian:
        return _hermitian_svd(a) if compute_uv else np.sort(abs(eigvalsh(a)))[..., ::-1]
    if not compute_uv:
        return svdvals(a)
    least = min(a.shape[-2:])
    return _singular(a, *(a.shape[-2:] if full_matrices else (least, least)))


def _reciprocals(values, cutoff):
    large = values > np.asarray(cutoff)[..., None] * values.max(-1, keepdims=True, initial=0)
    with np.errstate(all="ignore"):
        return np.where(large, 1 / values, 0)


def pinv(a, rcond=None, hermitian=False, *, rtol=1e-15):
    a = np.linalg._matrices(a)
    dtype = np.linalg._result_type(a)
    if rcond is None:
        rcond = max(a.shape[-2:]) * np.finfo(dtype).eps if rtol is None else rtol
    if not np._LAPACK and not hermitian:
        return np.linalg._pseudo_inverse_by_rotation(a, rcond).astype(dtype, copy=False)
    u, values, vh = svd(a.conj(), False, hermitian=hermitian)
    return vh.mT @ (_reciprocals(values, rcond)[..., None] * u.mT)


def _fit(a, b, cutoff):
    """For matrices in double precision: the solution, the singular values and the rank."""
    if not np._LAPACK:
        return np.linalg._fit_by_rotation(a, b, cutoff if 0 < cutoff < 1 else 2.0**-53)
    problem = "SVD did not converge in Linear Least Squares"
    np.linalg._require_finite(a, problem)
    x = np.empty((a.shape[1], b.shape[1]), a.dtype)
    values, rank = np.empty(min(a.shape)), np.empty((), np.int64)
    given = a, b, np.array(cutoff, float)
    np.linalg._factorise("lstsq", given, (x, values, rank), problem, *np.linalg._rounding())
    return x, values, rank[()]


def lstsq(a, b, rcond=None):
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise np.linalg.LinAlgError("Incompatible dimensions")
    dtype = np.linalg._result_type(a, b)
    a, columns = [np.linalg._double(m, dtype) for m in (a, b if b.ndim == 2 else b[:, None])]
    cutoff = np.finfo(np.float64).eps * max(a.shape) if rcond is None else rcond
    x, values, rank = _fit(a, columns, cutoff)
    with np.errstate(all="ignore"):
        errors = np.sum(np._squared_magnitude(columns - a @ x), 0)
    reported = len(errors) if rank == a.shape[1] and len(a) > a.shape[1] else 0
    x, real = (x if b.ndim == 2 else x[:, 0]).astype(dtype), np.finfo(dtype).dtype
    return x, errors[:reported].astype(real), np.int32(rank), values.astype(real)


def matrix_rank(A, tol=None, hermitian=False, *, rtol=None):
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = np.asarray(A)
    if a.ndim < 2:
        return int(np.any(a != 0))
    values = svd(a, compute_uv=False, hermitian=hermitian)
    if rtol is None:
        rtol = max(a.shape[-2:]) * np.finfo(values.dtype).eps
    if tol is None:
        tol = values.max(-1, initial=0) * rtol
    return np.sum(values > np.asarray(tol)[..., None], -1)
