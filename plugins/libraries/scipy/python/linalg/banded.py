"""Systems whose matrices are stored by their diagonals."""

import numpy as np


def _solve_band(band, x, below, above):
    """The band has `below` more rows on top, for the fill-in."""
    pivots = np.empty(len(x), np.int32)
    sizes = len(x), below, above, _columns(x)
    return _lapack("gbsv", x.dtype, *sizes, (band,), len(band), (pivots,), (x,), _leading(x))


def solve_banded(l_and_u, ab, b, overwrite_ab=False, overwrite_b=False, check_finite=True):
    (below, above), ab = l_and_u, _matrix(ab, check_finite)
    b = _right_side(b, ab.shape[1], check_finite)
    if below + above + 1 != len(ab) or min(below, above) < 0:
        raise ValueError("invalid values for the number of lower and upper diagonals")
    x = _writable(b, _common(ab, b))
    if len(x) == 1:
        with np.errstate(all="ignore"):
            return x / ab[above, 0].astype(x.dtype)
    if below == 1 and above == 1:
        diagonals = [(_writable(part, x.dtype),) for part in (ab[2, :-1], ab[1], ab[0, 1:])]
        verdict = _lapack("gtsv", x.dtype, len(x), _columns(x), *diagonals, (x,), _leading(x))
    else:
        band = np.zeros((below + len(ab), len(x)), x.dtype, order="F")
        band[below:] = ab
        verdict = _solve_band(band, x, below, above)
    if verdict > 0:
        raise LinAlgError("singular matrix")
    return x


def cholesky_banded(ab, overwrite_ab=False, lower=False, check_finite=True):
    ab = _matrix(ab, check_finite)
    factor = _writable(ab, _common(ab))
    given = _triangle(lower), ab.shape[1], _leading(ab) - 1, (factor,), _leading(ab)
    if _lapack("pbtrf", factor.dtype, *given) > 0:
        raise LinAlgError("a leading minor is not positive definite")
    return factor


def cho_solve_banded(cb_and_lower, b, overwrite_b=False, check_finite=True):
    factor, triangle = _matrix(cb_and_lower[0], check_finite), _triangle(cb_and_lower[1])
    b = _right_side(b, factor.shape[1], check_finite)
    x = _writable(b, _common(factor, b))
    given = len(x), _leading(factor) - 1, _columns(x), _readable(factor, x.dtype), _leading(factor)
    _lapack("pbtrs", x.dtype, triangle, *given, (x,), _leading(x))
    return x


def solveh_banded(ab, b, overwrite_ab=False, overwrite_b=False, lower=False, check_finite=True):
    ab = _matrix(ab, check_finite)
    factor = cholesky_banded(ab.astype(_common(ab, np.asarray(b))), False, lower, False)
    return cho_solve_banded((factor, lower), _checked(b, check_finite), False, False)
