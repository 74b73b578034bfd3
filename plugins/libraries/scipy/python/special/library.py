"""The functions that rest on the run-time library's: see routines/special.hpp."""

import math

import numpy as np

gamma = _unary(_from_library("gamma"))
gammaln = _unary(_from_library("gammaln"))
gammasgn = _unary(_from_library("gammasgn"))
rgamma = _unary(_from_library("rgamma"))
digamma = _unary(_from_library("digamma"))
erfinv = _unary(_from_library("erfinv"))
erfcinv = _unary(_from_library("erfcinv"))
j0 = _unary(_from_library("j0"))
j1 = _unary(_from_library("j1"))
y0 = _unary(_from_library("y0"))
y1 = _unary(_from_library("y1"))
i0 = _unary(_from_library("i0"))
i1 = _unary(_from_library("i1"))
k0 = _unary(_from_library("k0"))
k1 = _unary(_from_library("k1"))
i0e = _unary(_from_library("i0e"))
i1e = _unary(_from_library("i1e"))
k0e = _unary(_from_library("k0e"))
k1e = _unary(_from_library("k1e"))
ellipk = _unary(_from_library("ellipk"))
ellipe = _unary(_from_library("ellipe"))
expi = _unary(_from_library("expi"))
beta = _binary(_from_library("beta"))
betaln = _binary(_from_library("betaln"))
gammainc = _binary(_from_library("gammainc"))
gammaincc = _binary(_from_library("gammaincc"))
gammaincinv = _binary(_from_library("gammaincinv"))
gammainccinv = _binary(_from_library("gammainccinv"))
jv = _binary(_from_library("jv"))
yv = _binary(_from_library("yv"))
iv = _binary(_from_library("iv"))
kv = _binary(_from_library("kv"))
expn = _binary(_from_library("expn"))
ellipkinc = _binary(_from_library("ellipkinc"))
ellipeinc = _binary(_from_library("ellipeinc"))
betainc = _ternary(_from_library("betainc"))
betaincinv = _ternary(_from_library("betaincinv"))
psi = digamma
jn = jv
yn = _binary(lambda n, x: _scalar("yv", np.trunc(n), x))
kn = _binary(lambda n, x: _scalar("kv", np.trunc(n), x))
loggamma = _unary(lambda x: np._where(x < 0, np.nan, _scalar("gammaln", x)))
ndtri = _unary(lambda p: 0 - math.sqrt(2) * _scalar("erfcinv", 2 * p))
exp1 = _unary(lambda x: _scalar("expn", 1, x))
chdtr = _binary(lambda v, x: _scalar("gammainc", v / 2, x / 2))
chdtrc = _binary(lambda v, x: _scalar("gammaincc", v / 2, x / 2))


def zeta(x, q=None, out=None):
    if q is not None:
        np._refuse("zeta can be compiled only without q")
    return _apply(_from_library("zeta"), out, x)


def polygamma(n, x):
    if np.asarray(n).dtype.kind not in "iu" or np.asarray(x).dtype != np.float64:
        np._refuse("polygamma can be compiled only for an integer order and float64")
    return np.asarray(_apply(_from_library("polygamma"), None, n, x, dtype=np.float64))


def airy(x, /):
    parts = ("airy_ai", "airy_ai_prime", "airy_bi", "airy_bi_prime")
    return tuple([_apply(_from_library(name), None, x) for name in parts])


def _spherical(name, n, x):
    size = abs(x)
    value = np.sqrt(np.pi / 2) / np.sqrt(size) * _scalar(name, n + 0.5, size)
    at_zero = np._where(n == 0, 1.0, 0.0) if name == "jv" else -np.inf
    value = np._where(size == np.inf, 0.0, np._where(size == 0, at_zero, value))
    is_odd = (n % 2 == 1) == (name == "jv")
    value = np._where(n < 0, np.nan, np._where((x < 0) & is_odd, -value, value))

    def smooth():
        lead = np.sqrt(np.pi) / 2 * (x / 2) ** n * _scalar("rgamma", n + 1.5)
        return np._where(x == 0, lead * (1 - x * x / (4 * n + 6)), value)

    return np._with_slope_of(value, smooth) if name == "jv" else value


def spherical_jn(n, z):
    return _apply(lambda n, x: _spherical("jv", n, x), None, _degree(n), _double(z))


def spherical_yn(n, z):
    return _apply(lambda n, x: _spherical("yv", n, x), None, _degree(n), _double(z))


def _choose(n, k):
    """A short product where that is exact enough to give whole numbers."""
    few = np._where((n == np.floor(n)) & (n > 0) & (k > n / 2), n - k, k)
    if (n < 0 and n == np.floor(n)) or np.isinf(k):
        return np.float64(np.nan)
    if k == np.floor(k) and 0 <= few < 20 and (abs(n) > 1e-8 or n == 0):
        above, below = np.float64(1), np.float64(1)
        for step in range(1, int(few) + 1):
            above, below = above * (step + n - few), below * step
            if abs(above) > 1e50:
                above, below = above / below, np.float64(1)
        return above / below
    return 1 / (n + 1) / _scalar("beta", 1 + n - k, 1 + k)


def _smooth_choice(n, k):
    by_gamma = _scalar("gamma", n + 1) * _scalar("rgamma", k + 1) * _scalar("rgamma", n - k + 1)
    return np._where(n < 170, by_gamma, 1 / (n + 1) / _scalar("beta", 1 + n - k, 1 + k))


def _binomial(n, k):
    return np._with_slope_of(_choose(n, k), lambda: _smooth_choice(n, k))


binom = _binary(_binomial)


def comb(N, k, *, exact=False, repetition=False):
    if repetition:
        if np.any(np.asarray(k) <= 0):
            _beyond_limit("comb with repetition is compiled for positive k")
        return comb(N + k - 1, k, exact=exact)
    if exact:
        np._refuse("this cannot be compiled with exact=True; use math.comb")
    count = lambda n, k: np._where((k <= n) & (k >= 0), _binomial(n, k), 0.0)
    return _apply(count, None, np.asarray(N), np.asarray(k))


def factorial(n, exact=False):
    if exact:
        np._refuse("this cannot be compiled with exact=True; use math.factorial")
    value = lambda x: np._where(x < 0, 0.0, _scalar("gamma", x + 1))
    return _apply(value, None, _double(n), dtype=np.float64)


def _double(x):
    if np.result_type(np._operand(x), 1.0) != np.float64:
        np._refuse("this can be compiled only in double precision; convert to float64")
    return x


def _degree(n):
    if np.asarray(n).dtype.kind not in "iu":
        np._refuse("this can be compiled only for a degree that is an integer")
    return np._scalar(np.asarray(n).astype(np.int64))
