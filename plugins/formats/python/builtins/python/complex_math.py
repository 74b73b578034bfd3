"""The module `cmath`, with CPython's bits and its errors."""

import math

import numpy as np

pi = math.pi
tau = math.tau
e = math.e
inf = math.inf
nan = math.nan

_SMALLEST = 2.2250738585072014e-308
_LARGE = 1.7976931348623157e308 / 4
# Beyond this, exp() of the real part may overflow though the result does not.
_LARGE_EXPONENT = 708.3964185322641
_LOG_2 = 0.6931471805599453


def _like_numpys(formula):
    """The special cases of a function have no slopes, so it takes those of NumPy's."""

    def decorate(function):
        return lambda z, /: np._with_slope_of(function(z), lambda: formula(np.complex128(z)))

    return decorate


def isnan(z, /):
    return math.isnan(complex(z).real) or math.isnan(complex(z).imag)


def isinf(z, /):
    return math.isinf(complex(z).real) or math.isinf(complex(z).imag)


def isfinite(z, /):
    return math.isfinite(complex(z).real) and math.isfinite(complex(z).imag)


def phase(z, /):
    return math.atan2(complex(z).imag, complex(z).real)


def polar(z, /):
    return abs(complex(z)), phase(z)


def _special(function, z, undefined):
    """For an infinity or a NaN, where NumPy and Python both follow C."""
    if undefined:
        raise ValueError("math domain error")
    with np.errstate(all="ignore"):
        return complex(function(np.complex128(z)))


def _in_range(real, imag):
    if math.isinf(real) or math.isinf(imag):
        raise OverflowError("math range error")
    return complex(real, imag)


@_like_numpys(np.sqrt)
def sqrt(z, /):
    z = complex(z)
    if not isfinite(z):
        return _special(np.sqrt, z, False)
    if z == 0:
        return complex(0.0, z.imag)
    x, y = abs(z.real), abs(z.imag)
    tiny = x < _SMALLEST and y < _SMALLEST
    before, after = (2.0**53, 2.0**-27) if tiny else (0.125, 2.0)
    larger = after * math.sqrt(x * before + abs(complex(x * before, y * before)))
    smaller = y / (2 * larger)
    real, imag = (larger, smaller) if z.real >= 0 else (smaller, larger)
    return complex(real, math.copysign(imag, z.imag))


def _log_of_modulus(x, y):
    if x > _LARGE or y > _LARGE:
        return math.log(abs(complex(x / 2, y / 2))) + _LOG_2
    if x < _SMALLEST and y < _SMALLEST:
        return math.log(abs(complex(x * 2.0**53, y * 2.0**53))) - 53 * _LOG_2
    modulus = abs(complex(x, y))
    if not 0.71 <= modulus <= 1.73:
        return math.log(modulus)
    high, low = (x, y) if x > y else (y, x)
    return math.log1p((high - 1) * (high + 1) + low * low) / 2


def log(z, base=None, /):

    def divisor():
        return 1 if base is None else np.log(np.complex128(base))

    return np._with_slope_of(_log(z, base), lambda: np.log(np.complex128(z)) / divisor())


def _log(z, base):
    z = complex(z)
    if base is not None:
        # With a base, CPython lets the pole at 0 pass.
        top, bottom = log(z) if z != 0 else complex(-inf, phase(z)), log(base)
        if bottom == 0:
            raise ValueError("math domain error")
        return top / bottom
    if not isfinite(z):
        return _special(np.log, z, False)
    return complex(_log_of_modulus(abs(z.real), abs(z.imag)), phase(z))


@_like_numpys(np.log10)
def log10(z, /):
    natural = log(z)
    return complex(natural.real / 2.302585092994046, natural.imag / 2.302585092994046)


def _reduced(x):
    """An exponent that is nearer to 0 if it is large, and the factor that makes up for that."""
    return (x - math.copysign(1.0, x), e) if abs(x) > _LARGE_EXPONENT else (x, 1.0)


@_like_numpys(np.exp)
def exp(z, /):
    z = complex(z)
    if not isfinite(z):
        return _special(np.exp, z, math.isinf(z.imag) and z.real > -inf)
    x, factor = _reduced(z.real) if z.real > 0 else (z.real, 1.0)
    size = math.exp(x)
    return _in_range(size * math.cos(z.imag) * factor, size * math.sin(z.imag) * factor)


def _hyperbolic(z, special, of_real, of_imag):
    if not isfinite(z):
        return _special(special, z, math.isinf(z.imag) and not math.isnan(z.real))
    x, factor = _reduced(z.real)
    return _in_range(math.cos(z.imag) * of_real(x) * factor, math.sin(z.imag) * of_imag(x) * factor)


@_like_numpys(np.sinh)
def sinh(z, /):
    return _hyperbolic(complex(z), np.sinh, math.sinh, math.cosh)


@_like_numpys(np.cosh)
def cosh(z, /):
    return _hyperbolic(complex(z), np.cosh, math.cosh, math.sinh)


@_like_numpys(np.tanh)
def tanh(z, /):
    z = complex(z)
    x, y = z.real, z.imag
    if x == 0 and math.isnan(y):
        return complex(nan, nan)
    if not isfinite(z):
        return _special(np.tanh, z, math.isinf(y) and math.isfinite(x))
    if abs(x) > _LARGE_EXPONENT:
        return complex(math.copysign(1.0, x), 4 * math.sin(y) * math.cos(y) * math.exp(-2 * abs(x)))
    a, b, secant = math.tanh(x), math.tan(y), 1 / math.cosh(x)
    divisor = 1 + (a * b) * (a * b)
    return complex(a * (1 + b * b) / divisor, b / divisor * secant * secant)


def _times_i(z):
    return complex(-z.imag, z.real)


def _over_i(z):
    return complex(z.imag, -z.real)


def sin(z, /):
    return _over_i(sinh(_times_i(complex(z))))


def cos(z, /):
    return cosh(_times_i(complex(z)))


def tan(z, /):
    return _over_i(tanh(_times_i(complex(z))))


def rect(r, phi, /):
    r, phi = float(r), float(phi)
    return np._with_slope_of(_rect(r, phi), lambda: r * np.exp(1j * phi))


def _rect(r, phi):
    if phi == 0:
        return complex(r, phi * math.copysign(1.0, r) if r == r else 0.0)
    if not math.isfinite(phi) and not abs(r) > 0:
        return complex(abs(r), abs(r))
    if math.isinf(r) and math.isnan(phi):
        return complex(inf, nan)
    return complex(r * math.cos(phi), r * math.sin(phi))
