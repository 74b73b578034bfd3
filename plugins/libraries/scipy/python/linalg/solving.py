"""Linear systems, and the factorisations that solve them."""

import numpy as np


def lu_factor(a, overwrite_a=False, check_finite=True):
    a = _matrix(a, check_finite)
    lu, pivots = _writable(a, _common(a)), np.empty(min(a.shape), np.int32)
    _lapack("getrf", lu.dtype, *lu.shape, (lu,), _leading(lu), (pivots,))
    return lu, pivots - 1


def lu_solve(lu_and_piv, b, trans=0, overwrite_b=False, check_finite=True):
    lu, pivots = _square(lu_and_piv[0], False), np.asarray(lu_and_piv[1])
    b, n = _right_side(b, len(lu), check_finite), len(lu)
    if len(pivots) != n or np.any((pivots < 0) | (pivots >= n)):
        raise ValueError("these are not the pivots of this factorisation")
    x = _writable(b, _common(lu, b))
    factors = _readable(lu, x.dtype), _leading(lu), (pivots + 1).astype(np.int32)
    _lapack("getrs", x.dtype, _transposition(trans), n, _columns(x), *factors, (x,), _leading(x))
    return x


def lu(a, permute_l=False, overwrite_a=False, check_finite=True, p_indices=False):
    packed, pivots = lu_factor(a, False, check_finite)
    rows, rank = len(packed), len(pivots)
    lower = np.tril(packed[:, :rank], -1) + np.eye(rows, rank, dtype=packed.dtype)
    upper, order = np.triu(packed[:rank]), np.arange(rows, dtype=np.int32)
    for k in range(rank - 1, -1, -1):
        order[k], order[pivots[k]] = order[pivots[k]], order[k]
    if permute_l:
        return lower[order], upper
    return order if p_indices else np.eye(rows, dtype=packed.real.dtype)[order], lower, upper


def det(a, overwrite_a=False, check_finite=True):
    packed, pivots = lu_factor(_square(a, check_finite), False, False)
    swaps = np.count_nonzero(pivots != np.arange(len(pivots)))
    product = np.prod(packed.diagonal().astype(np.result_type(packed, np.float64)))
    value = np._where(product == 0, 0, np._where(swaps % 2 == 1, -product, product))
    return np._with_slope_of(value, lambda: np.linalg.det(a))


def inv(a, overwrite_a=False, check_finite=True):
    a = _square(a, check_finite)
    return np.linalg.inv(a).astype(_common(a), copy=False)


def cho_factor(a, lower=False, overwrite_a=False, check_finite=True):
    a = _square(a, check_finite)
    factor = _writable(a, _common(a))
    if _lapack("potrf", factor.dtype, _triangle(lower), len(a), (factor,), _leading(a)) > 0:
        raise LinAlgError("a leading minor of the array is not positive definite")
    return factor, lower


def cholesky(a, lower=False, overwrite_a=False, check_finite=True):
    factor = cho_factor(a, lower, False, check_finite)[0]
    return np.tril(factor) if lower else np.triu(factor)


def cho_solve(c_and_lower, b, overwrite_b=False, check_finite=True):
    factor, triangle = _square(c_and_lower[0], check_finite), _triangle(c_and_lower[1])
    b = _right_side(b, len(factor), check_finite)
    x = _writable(b, _common(factor, b))
    given = len(factor), _columns(x), _readable(factor, x.dtype), _leading(factor)
    _lapack("potrs", x.dtype, triangle, *given, (x,), _leading(x))
    return x


def solve_triangular(
    a, b, trans=0, lower=False, unit_diagonal=False, overwrite_b=False, check_finite=True
):
    a, trans = _square(a, check_finite), _transposition(trans)
    b = _right_side(b, len(a), check_finite)
    x = _writable(b, _common(a, b))
    if not a.flags.f_contiguous and trans != "C":
        a, lower, trans = a.T, not lower, "T" if trans == "N" else "N"
    form = _triangle(lower), trans, "U" if unit_diagonal else "N"
    given = len(a), _columns(x), _readable(a, x.dtype), _leading(a)
    if _lapack("trtrs", x.dtype, *form, *given, (x,), _leading(x)) > 0:
        raise LinAlgError("singular matrix")
    return x


def _bandwidths(a):
    rows, columns = np.indices(a.shape, sparse=True)
    below = np.where(a != 0, rows - columns, 0)
    return int(below.max(initial=0)), -int(below.min(initial=0))


def _solve_by_band(a, x, below, above):
    band = np.zeros((2 * below + above + 1, len(a)), x.dtype, order="F")
    for column in range(len(a)):
        for row in range(max(column - above, 0), min(column + below + 1, len(a))):
            band[below + above + row - column, column] = a[row, column]
    return _solve_band(band, x, below, above)


def _solve_general(a, x):
    """A large matrix that is a narrow band takes time in proportion to its elements."""
    below, above = _bandwidths(a) if len(a) > 32 else (len(a), 0)
    # The zeros outside a band have derivatives too.
    if not np._is_differentiated() and 4 * (below + above) < len(a):
        return _solve_by_band(a, x, below, above)
    pivots = np.empty(len(a), np.int32)
    given = len(a), _columns(x), (_writable(a, x.dtype),), _leading(a), (pivots,)
    return _lapack("gesv", x.dtype, *given, (x,), _leading(x))


def solve(
    a,
    b,
    lower=False,
    overwrite_a=False,
    overwrite_b=False,
    check_finite=True,
    assume_a=None,
    transposed=False,
):
    a = _square(a, check_finite)
    b = _right_side(b, len(a), check_finite)
    if transposed and a.dtype.kind == "c":
        raise NotImplementedError("scipy.linalg.solve cannot solve a transposed complex system")
    if assume_a in ("pos", "positive definite"):
        return cho_solve(cho_factor(a, lower, False, False), b, False, False)
    if assume_a in ("lower triangular", "upper triangular"):
        return solve_triangular(
            a, b, int(transposed), assume_a == "lower triangular", False, False, False
        )
    if assume_a in ("sym", "symmetric", "her", "hermitian"):
        given = np.tril(a) if lower else np.triu(a)
        mirrored = np.triu(given.T, 1) if lower else np.tril(given.T, -1)
        a = given + (mirrored if assume_a.startswith("sym") else mirrored.conj())
    elif assume_a in ("diagonal", "tridiagonal"):
        reach = 0 if assume_a == "diagonal" else 1
        a = np.tril(np.triu(a, -reach), reach)
    elif assume_a not in (None, "gen", "general", "banded"):
        raise ValueError("this is not a recognized matrix structure")
    x = _writable(b, _common(a, b))
    if _solve_general(a.T if transposed else a, x) > 0:
        raise LinAlgError("Matrix is singular.")
    return x
