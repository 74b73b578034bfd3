"""Eigenvalues, singular values and orthogonal factors, by the drivers that SciPy uses."""

import numpy as np


def _work(dtype, size):
    return (np.empty(max(size, 1), dtype),), max(size, 1)


def _with_slopes(found, job, smooth):
    """LAPACK's values and vectors, with the derivatives of smooth(), whose phases may differ."""
    if not np._is_differentiated():
        return found
    values, vectors = smooth()
    if job != "V":
        return np._with_slope_of(found[0], lambda: values), found[1]
    ratios = np.sum(vectors.conj() * found[1], 0) / np.sum(abs(vectors) ** 2, 0)
    aligned = vectors * np._frozen(ratios)
    return np._with_slope_of(found[0], lambda: values), np._with_slope_of(found[1], lambda: aligned)


def _pair_eigh(a, b, triangle, kind):
    """By Cholesky's factor of b."""
    a, b = [m if triangle == "L" else m.T.conj() for m in (a, b)]
    whole = np.tril(a, -1) + np.tril(a, -1).T.conj() + np.diag(a.diagonal().real)
    factor = np.linalg.cholesky(b)
    inverse = np.linalg.inv(factor)
    left = inverse if kind == 1 else factor.T.conj()
    values, vectors = np.linalg.eigh(left @ whole @ left.T.conj())
    return values, (factor if kind == 3 else inverse.T.conj()) @ vectors


def _standard_eigh(a, job, triangle, first, last):
    n, real = len(a), a.real.dtype
    count = last - first + 1
    values, vectors = (
        np.empty(n, real),
        np.empty((n, count if job == "V" else 1), a.dtype, order="F"),
    )
    unused, found, support = np.zeros(1, real), np.empty(1, np.int32), np.empty(2 * n + 2, np.int32)
    wanted = job, "A" if count == n else "I", triangle, n, (a,), _leading(a)
    bounds = unused, unused, first + 1, last + 1, unused, (found,)
    results = (values,), (vectors,), _leading(a), (support,)
    is_real = a.dtype.kind == "f"
    space = (
        *_work(a.dtype, 40 * n),
        *(() if is_real else _work(real, 24 * n)),
        *_work(np.int32, 10 * n),
    )
    if _lapack("syevr" if is_real else "heevr", a.dtype, *wanted, *bounds, *results, *space) != 0:
        raise LinAlgError("Eigenvalues did not converge")
    return values[:count], vectors


def _generalised_eigh(a, b, job, triangle, kind):
    n, real, is_real = len(a), a.real.dtype, a.dtype.kind == "f"
    values, large = np.empty(n, real), 2 * n * n + 6 * n + 1
    space = (
        *_work(a.dtype, large),
        *(() if is_real else _work(real, large)),
        *_work(np.int32, 5 * n + 3),
    )
    given = kind, job, triangle, n, (a,), _leading(a), (b,), _leading(b), (values,)
    if _lapack("sygvd" if is_real else "hegvd", a.dtype, *given, *space) != 0:
        raise LinAlgError("b is not positive definite, or the eigenvalues did not converge")
    return values, a


def eigh(
    a,
    b=None,
    *,
    lower=True,
    eigvals_only=False,
    overwrite_a=False,
    overwrite_b=False,
    type=1,
    check_finite=True,
    subset_by_index=None,
):
    a, job = _square(a, check_finite), "N" if eigvals_only else "V"
    first, last = (0, len(a) - 1) if subset_by_index is None else subset_by_index
    if subset_by_index is not None and not 0 <= first <= last < len(a):
        raise ValueError("Requested eigenvalue indices are not valid.")
    if b is None:
        found = _standard_eigh(
            _writable(np._frozen(a), _common(a)), job, _triangle(lower), first, last
        )
        smooth = lambda: [
            part[..., first : last + 1] for part in np.linalg.eigh(a, _triangle(lower))
        ]
        found = _with_slopes(found, job, smooth)
        return found[0] if eigvals_only else found
    b = _square(b, check_finite)
    if len(b) != len(a) or type not in (1, 2, 3):
        raise ValueError("b must have the shape of a, and type must be 1, 2 or 3")
    if subset_by_index is not None and not eigvals_only:
        np._refuse("eigenvectors of a pair of matrices can be compiled only without a subset")
    dtype = _common(a, b)
    copies = [_writable(np._frozen(m), dtype) for m in (a, b)]
    found = _generalised_eigh(*copies, job, _triangle(lower), type)
    found = _with_slopes(found, job, lambda: _pair_eigh(a, b, _triangle(lower), np._constant(type)))
    return found[0][first : last + 1] if eigvals_only else found


def eigvalsh(a, b=None, **options):
    return eigh(a, b, eigvals_only=True, **options)


def eigh_tridiagonal(d, e, eigvals_only=False, *, check_finite=True):
    d, e = _checked(d, check_finite), _checked(e, check_finite)
    if d.dtype.kind == "c" or e.dtype.kind == "c":
        raise TypeError("Only real arrays currently supported")
    if d.ndim != 1 or e.shape != (len(d) - 1,):
        raise ValueError("d must be a vector, with one more element than e")
    values, n = _writable(np._frozen(d), _common(d, e)), len(d)
    side = 1 if eigvals_only else n
    vectors = np.empty((side, side), values.dtype, order="F")
    given = (
        "N" if eigvals_only else "V",
        n,
        (values,),
        (_writable(np._frozen(e), values.dtype),),
        (vectors,),
        side,
    )
    space = *_work(values.dtype, side * side + 4 * n + 1), *_work(np.int32, 5 * n + 3)
    if _lapack("stevd", values.dtype, *given, *space) != 0:
        raise LinAlgError("Eigenvalues did not converge")
    found = _with_slopes(
        (values, vectors), given[0], lambda: np.linalg.eigh(np.diag(d) + np.diag(e, -1))
    )
    return found[0] if eigvals_only else found


def eigvalsh_tridiagonal(d, e, *, check_finite=True):
    return eigh_tridiagonal(d, e, True, check_finite=check_finite)


def _inexact_matrix(a, check_finite):
    a = _matrix(a, check_finite)
    return a.astype(_common(a), copy=False)


def eigvals(a, *, overwrite_a=False, check_finite=True):
    return np.linalg.eigvals(_inexact_matrix(_square(a, check_finite), False))


def eig(a, *, overwrite_a=False, check_finite=True):
    a = _square(a, check_finite)
    if a.dtype.kind != "c":
        np._refuse("the type of a real matrix's eigenvectors depends on data; use numpy.linalg.eig")
    return tuple(np.linalg.eig(a))


def svd(a, full_matrices=True, compute_uv=True, overwrite_a=False, check_finite=True):
    found = np.linalg.svd(_inexact_matrix(a, check_finite), full_matrices, compute_uv)
    return tuple(found) if compute_uv else found


def svdvals(a, overwrite_a=False, check_finite=True):
    return svd(a, compute_uv=False, check_finite=check_finite)


def qr(a, overwrite_a=False, *, mode="full", check_finite=True):
    if mode not in ("full", "economic", "r"):
        np._refuse("qr can be compiled for the modes 'full', 'economic' and 'r'")
    q, r = np.linalg.qr(
        _inexact_matrix(a, check_finite), "reduced" if mode == "economic" else "complete"
    )
    return (r,) if mode == "r" else (q, r)


def _rank(a, values, rcond):
    share = np.finfo(values.dtype).eps * max(a.shape) if rcond is None else rcond
    return np.count_nonzero(values > values.max(initial=0) * share)


def pinv(a, *, rtol=None, check_finite=True):
    return np.linalg.pinv(_inexact_matrix(a, check_finite), rtol=rtol)


def null_space(A, rcond=None):
    _, values, rows = svd(A)
    return rows[_rank(np.asarray(A), values, rcond) :].T.conj()


def orth(A, rcond=None):
    columns, values, _ = svd(A, False)
    return columns[:, : _rank(np.asarray(A), values, rcond)]


def norm(a, ord=None, axis=None, keepdims=False, check_finite=True):
    a = _checked(a, check_finite)
    is_plain = a.size > 0 and a.dtype.kind in "fc" and axis is None and not keepdims
    if not is_plain or a.ndim != 1 or ord not in (None, 2):
        size = np.linalg.norm(a, ord, axis, keepdims)
        by_lapack = is_plain and a.ndim == 2 and ord in ("fro", 1, np.inf)
        return float(size) if by_lapack and (a.flags.c_contiguous or a.flags.f_contiguous) else size
    with np.errstate(all="ignore"):
        size = np.linalg.norm(a.astype(np.result_type(a, np.float64), copy=False))
        if not 1e-140 < size < 1e140:
            largest = np.float64(abs(a).max())
            size = largest * np.linalg.norm(a / largest) if 0 < largest < np.inf else largest
    return float(size.astype(a.real.dtype))
