"""The derivative of each function of the libraries, beside central differences."""

import cmath
import linecache
import math

import numpy as np
import pytest
import scipy
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.sparse
import scipy.spatial
import scipy.special
import scipy.stats
from derivatives import assert_gradient

import triode

SCOPE = {
    "np": np,
    "math": math,
    "cmath": cmath,
    "scipy": scipy,
    "sp": scipy.special,
    "la": np.linalg,
    "sl": scipy.linalg,
    "triode": triode,
}


def operands():
    """`o` holds the points at which library code takes shortcuts, and `D` is diagonal."""
    rng = np.random.default_rng(19)

    def normal(*shape):
        return rng.normal(size=shape)

    def positive(n):
        root = normal(n, n)
        return root @ root.T / n + np.eye(n)

    hermitian = normal(5, 5) + 1j * normal(5, 5)
    return {
        "x": normal(14),
        "y": normal(14),
        "p": rng.uniform(0.1, 0.9, 14),
        "q": rng.uniform(1.2, 3, 14),
        "o": np.array([0.0, 1.0, -1.0, 0.5, 0.0, 2.0, -0.75]),
        "s": 0.7,
        "z": normal(14) + 1j * normal(14),
        "A": normal(14, 14),
        "M": normal(14, 5),
        "P": positive(14),
        "S": positive(4),
        "T": normal(3, 4, 4),
        "D": np.diag([1.0, 2.0, 4.0, 7.0]),
        "Z": normal(14, 14) + 1j * normal(14, 14),
        "W": normal(6, 4) + 1j * normal(6, 4),
        "H": hermitian @ hermitian.conj().T + np.eye(5),
        "k": rng.integers(0, 14, 14),
    }


def weighed(value):
    if isinstance(value, (tuple, list)):
        total = 0.0
        for item in value:
            total = 0.7 * total + weighed(item)
        return total
    flat = np.ravel(value).astype(np.complex128)
    angles = np.arange(flat.size) + 0.5
    return np.sum(flat.real * np.cos(angles) + flat.imag * np.sin(angles))


def loss_of(expression):
    """The function, and its arguments."""
    given = operands()
    used = compile(expression, "", "eval").co_names
    names = [name for name in given if name in used]
    text = f"def loss({', '.join(names)}):\n    return weighed(({expression}))\n"
    path, scope = f"<{expression}>", {**SCOPE, "weighed": weighed}
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    exec(compile(text, path, "exec"), scope)
    return scope["loss"], [given[name] for name in names]


def each(template, names):
    return [template.format(name) for name in names.split()]


ELEMENTARY = [
    *each("np.{}(p)", "arcsin arccos arctanh log log2 log10 sqrt cbrt reciprocal"),
    *each(
        "np.{}(o / 3)",
        "sin cos tan arctan sinh cosh tanh arcsinh exp exp2 expm1 log1p square sinc deg2rad "
        "negative i0 nan_to_num",
    ),
    *each(
        "np.{}(z)",
        "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh exp log sqrt "
        "square abs angle conj sign log10 log1p expm1 exp2 reciprocal",
    ),
    *each(
        "np.{}(x, y)",
        "arctan2 hypot maximum minimum fmax fmin copysign mod fmod logaddexp logaddexp2 divide "
        "floor_divide heaviside nextafter",
    ),
    "np.arccosh(q)",
    "q ** (s + 1.3), q ** (s - 1.7), np.sort(o), np.median(o), math.fsum(o * o[::-1]), "
    "math.hypot(o[0], s)",
    "cmath.sqrt(complex(o[0], s)), cmath.rect(s, o[0]), cmath.log(complex(s, o[0])), "
    "cmath.tan(o[0]), cmath.exp(z[0])",
    "max(o[0], o[4]) + min(o[0], o[4]), max(float(o[0]), 0) - abs(o[0]) / 2, min(o[::4])",
    "np.logaddexp(o, o[::-1]), np.logaddexp2(o, 0)",
    "q**x, x**3, x**-2, q**0.5, 2.0**x, o**2, o**1, o**0",
    "z**2, z**s, q**z, z / z[::-1]",
    "np.float_power(q, x)",
    "np.clip(x, -0.5, s)",
    "np.fabs(x), np.floor(x) * y, np.round(x, 1) * y",
    "np.modf(3 * x), divmod(x, q)",
    "np.frexp(x)[0], np.ldexp(x, k)",
    "np.unwrap(4 * x)",
    "math.erf(s), math.erfc(s), math.gamma(s), math.lgamma(s), math.gamma(-s), math.hypot(s, 2), "
    "math.log(s, 3), math.fsum(x), math.atan2(s, 2)",
    "round(s, 1) * s, abs(s), max(s, 0.2), s**2.5, s % 0.3, complex(s, 2 * s) ** 2, "
    "sum(x.tolist())",
    "x.astype(np.complex128) * z, z.real * z.imag, z.view(np.float64) ** 2",
]
ARRAYS = [
    *each(
        "np.{0}(M), np.{0}(M, axis=0), np.{0}(M, axis=1)",
        "sum prod mean var std max min ptp median cumsum cumprod nansum nanmax nanmean nanstd "
        "sort average",
    ),
    "np.prod(o), np.cumprod(o), np.prod(o[1:]), np.prod(z)",
    "np.percentile(x, 30), np.quantile(M, [0.2, s], axis=0)",
    "np.maximum.accumulate(x), np.add.reduceat(x, [0, 3, 9])",
    "np.cov(M.T), np.corrcoef(M.T)",
    "np.diff(x, 2), np.gradient(M, s)[0], np.trapezoid(y, x)",
    "np.interp(x, np.sort(y), q)",
    "np.convolve(x, y[:5]), np.correlate(x, y[:3], 'same')",
    "np.polyval(x[:4], o), np.polyfit(x, y, 2)",
    "np.roll(M, 2, 0) * M, np.pad(M, 2, 'reflect'), np.pad(x, 1, 'edge'), np.tile(x, 2), "
    "np.repeat(x, k)",
    "np.concatenate([x, y * x]), np.stack([x, y]), np.kron(S, D), np.outer(x, y), np.cross(M[:, "
    ":3], M[:, 2:])",
    "np.tril(A), np.diag(x), np.trace(A), A.diagonal(1), np.vander(o, 3)",
    "x[k] * y, A[k, k[::-1]], x[y > 0], np.take_along_axis(M, np.argsort(M, 0), 0)",
    "np.bincount(k, x, 14), np.histogram(np.arange(14), 4, weights=x)[0]",
    "np.unique(x), np.partition(x, 4)[4], np.select([x > 0], [y], x * x)",
    "np.linspace(s, 2 * s, 5), np.geomspace(s, 3, 4), np.logspace(s, 1, 3), np.full(3, s), "
    "np.arange(s, 4.0, s)",
    "A @ M, x @ A, T @ S, A @ A, Z @ Z.T, Z @ A, np.vdot(z, Z[0]), np.tensordot(T, S, 2)",
    "np.einsum('ij,jk,kl->il', A, A, M), np.einsum('bij,bjk->bik', T, T), np.einsum('ii', A)",
    "np.lib.stride_tricks.sliding_window_view(x, 3).prod(axis=1), np.broadcast_to(x, (2, 14)) ** 2",
    *each("np.fft.{0}(z), np.fft.{0}(x, 9), np.fft.{0}(M, 16, 0, 'ortho')", "fft ifft irfft hfft"),
    *each("np.fft.{0}(x), np.fft.{0}(M, 7, 0)", "rfft ihfft"),
    "np.fft.fft2(Z), np.fft.irfft2(np.fft.rfft2(M) ** 2, M.shape), np.fft.fftshift(x)",
]
LINEAR_ALGEBRA = [
    *each(
        "la.{0}(P), la.{0}(S), la.{0}(D), la.{0}(H)", "inv det slogdet cholesky eigvalsh pinv cond"
    ),
    "la.eigh(P), la.eigh(S), la.eigh(D).eigenvectors * la.eigh(D).eigenvectors[::-1]",
    "la.eigh(H)",
    "la.solve(A, M), la.solve(T, S), la.solve(Z, z), la.det(Z) / 1e6, la.slogdet(Z), la.inv(T)",
    "la.eigh(P, 'U'), la.eigh(H, 'U'), la.cholesky(P, upper=True), la.eigh(T)",
    "la.det(np.outer(x[:2], y[:2])), la.det(S[:3, :3] * o[:3]), la.det(D - np.eye(4)), la.det(P "
    "* np.arange(14.0) / 7)",
    "la.det(D - np.eye(4))",
    "la.qr(M), la.qr(M.T), la.qr(W), la.qr(T), la.qr(A, 'r')",
    "la.qr(M, 'complete')[0][:, :5], la.qr(M, 'complete')[1]",
    "la.svd(M, False), la.svd(M.T, False), la.svd(T), la.svdvals(W), la.svdvals(D)",
    "abs(la.svd(W, False)[0]), abs(la.svd(W)[2]), la.pinv(W), la.pinv(M.T)",
    "la.svd(M)[0][:, 5:] @ la.svd(M)[0][:, 5:].T",
    "la.eigvals(A), la.eigvals(Z)",
    "la.eig(Z), abs(la.eig(A)[1])",
    "la.lstsq(M, A)[:2], la.lstsq(M.T, x[:5])[0], la.lstsq(W, z[:6])[::3]",
    "la.norm(x), la.norm(z, 1), la.norm(x, np.inf), la.norm(x, 3), la.norm(M, 2), la.norm(M, "
    "'nuc'), la.norm(M, axis=0)",
    "la.matrix_power(S, 3), la.matrix_power(S, -2), la.multi_dot([A, A, M])",
]
SCIPY = [
    *each(
        "sp.{}(p)",
        "gamma gammaln digamma loggamma erfinv erfcinv ndtri logit entr y0 y1 k0 k1 k0e k1e expi "
        "exp1 factorial",
    ),
    *each(
        "sp.{}(o)",
        "erf erfc erfcx ndtr log_ndtr expit log_expit exprel rgamma j0 j1 i0 i1 airy cosm1 "
        "softmax log_softmax logsumexp softplus exp10",
    ),
    "sp.i0e(x), sp.i1e(o), sp.erf(3 * x), sp.erfc(3 * x), sp.log_ndtr(9 * x)",
    "sp.ellipk(o / 3), sp.ellipe(o / 3), sp.ellipkinc(q[:7], o / 3), sp.ellipeinc(q[:7], o / 3)",
    *each("sp.{}(p, q)", "beta betaln xlogy xlog1py rel_entr kl_div huber binom"),
    "sp.xlogy(o, q[:7]), sp.xlog1py(o, q[:7])",
    "sp.binom(q + 4, 2), sp.binom(5, o + 1.5)",
    *each("sp.{}(2.5, p)", "gammainc gammaincc gammaincinv gammainccinv jv yv iv kv chdtr"),
    "sp.betainc(2.0, 3.0, p), sp.betaincinv(2.0, 3.0, p), sp.polygamma(1, q), sp.expn(2, q), "
    "sp.kn(1, q)",
    "sp.spherical_jn(1, o), sp.spherical_jn(0, o), sp.spherical_yn(2, q)",
    "sp.logsumexp(np.minimum(o, 9) * np.array([0, 1, -1, 2, 0, 0.5, 0]), b=q[:7]), "
    "sp.logsumexp(x[:7], b=o + 1)",
    "sp.eval_legendre(3, o), sp.eval_hermite(3, o), sp.eval_chebyt(4, o), sp.eval_laguerre(2, o)",
    "scipy.stats.norm.logpdf(x, s, q), scipy.stats.norm.cdf(o, 0, s), scipy.stats.norm.ppf(p)",
    "scipy.fft.dct(x), scipy.fft.idst(M, 3, axis=0), scipy.fft.rfft(x)",
    "scipy.integrate.simpson(y, x=np.sort(x)), scipy.integrate.cumulative_trapezoid(y, x)",
    "scipy.spatial.distance.cdist(M, M[:3] + 1), scipy.spatial.distance.pdist(M, 'cosine')",
    "scipy.signal.convolve2d(A, S, 'same'), scipy.signal.fftconvolve(x, y), "
    "scipy.signal.lfilter(x[:3], p[:2] + [1, 0], y)",
    "scipy.ndimage.gaussian_filter(A, 1.5), scipy.ndimage.median_filter(A, 3), "
    "scipy.ndimage.laplace(A), scipy.ndimage.maximum_filter(A, 3)",
    "scipy.ndimage.convolve(A, D), scipy.ndimage.correlate1d(x, o)",
    "scipy.sparse.csr_array((x, (k, k[::-1])), (14, 14)) @ y",
    "scipy.sparse.diags([x[1:], y], [-1, 0]).T @ M",
    "(scipy.sparse.csr_array(A) @ scipy.sparse.csc_array(P)).toarray()",
    "(scipy.sparse.diags(o).tocsr() + scipy.sparse.eye(7)) @ x[:7], "
    "(scipy.sparse.diags(o).tocsr() @ scipy.sparse.diags(q[:7])).toarray()",
    "sl.solve(A, M), sl.solve(P, x, assume_a='pos'), sl.solve(Z, z), sl.inv(S), sl.det(S), "
    "sl.det(D - np.eye(4))",
    "sl.cholesky(P), sl.cho_solve(sl.cho_factor(H, True), z[:5]), sl.lu(M)[1:], "
    "sl.lu_solve(sl.lu_factor(Z), z, 2)",
    "sl.solve_triangular(P, M, 'T', True), sl.solve_triangular(P, x, unit_diagonal=True)",
    "sl.solve_banded((1, 1), M.T[:3], x), sl.solve_banded((2, 1), M.T[:4], M)",
    "sl.solveh_banded(np.stack([p, q + 2]), x), sl.solveh_banded(np.stack([q + 2, p]), x, "
    "lower=True)",
    "sl.eigvalsh(P), sl.eigh(P)[1] * sl.eigh(P)[1][::-1]",
    "sl.eigh(S, P[:4, :4])",
    "sl.eigvalsh(H, lower=False)",
    "sl.eigh_tridiagonal(x, y[1:])",
    "sl.expm(S), sl.expm(S * 0), sl.expm(D), sl.toeplitz(x), sl.norm(x), sl.svdvals(M)",
]


@pytest.mark.parametrize("expression", [*ELEMENTARY, *ARRAYS, *LINEAR_ALGEBRA, *SCIPY])
def test_both_modes_agree_with_central_differences(expression):
    assert_gradient(*loss_of(expression), backend="interpreter", optimize=False)


@pytest.mark.parametrize(
    "expression",
    [
        "o**2, o * o * o[::-1], np.sin(o) * o, np.exp(o) / (2 + o), np.prod(o)",
        "x.max() ** 2, np.sort(x) ** 3, abs(z) ** 3, np.fft.rfft(x) ** 2, x[k] * x",
        "A @ A, la.solve(P, x), la.cholesky(P), la.slogdet(P), la.eigvalsh(P) ** 2",
        "la.qr(M), la.svdvals(M), la.lstsq(M, x)[0], la.eigh(S), la.det(S[:3, :3] * o[:3])",
        "sp.gammaln(q), sp.logsumexp(o), np.logaddexp(o, 0), sp.erf(o), math.lgamma(s)",
        "np.sinc(o), sp.exprel(o)",
    ],
)
def test_second_derivatives_agree_with_central_differences(expression):
    loss, arguments = loss_of(expression)
    options = {"backend": "interpreter", "optimize": False}
    positions = tuple(k for k, value in enumerate(arguments) if np.asarray(value).dtype.kind != "i")
    gradient = triode.grad(loss, positions, **options)

    def slope(*given):
        return weighed(gradient(*given))

    assert_gradient(slope, arguments, **options)
