#include "prelude_numbers.hpp"

namespace triode::python {

std::string_view prelude_numbers() {
  return R"(
def is_python_float(x):
    return _is_number((x, float)) and not _is_number((x, np.generic))


def rounding_error(a, b, total):
    """What `total = a + b` has lost, exactly."""
    return (a - total) + b if abs(a) >= abs(b) else (b - total) + a


def halves(x):
    """Two floats of 26 bits whose sum is x, by Veltkamp's method."""
    scaled = x * 134217729.0
    high = scaled - (scaled - x)
    return high, x - high


def product_error(a, b, product):
    """What `product = a * b` has lost, exactly, by Dekker's method."""
    a_high, a_low = halves(a)
    b_high, b_low = halves(b)
    return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def corrected(total, lost):
    if lost is None or not is_python_float(total):
        return total
    return total + lost if lost != 0 and math.isfinite(lost) else total


def sum(items, total):
    # Python's own floats are added with Neumaier's compensation, until something else that is not
    # an int comes.
    lost = None
    for item in items:
        if is_python_float(item) and is_python_float(total):
            error = rounding_error(total, item, total + item)
            lost = error if lost is None else lost + error
        elif lost is not None and not _is_number((item, int)):
            total = corrected(total, lost)
        total = total + item
    return corrected(total, lost)


def fsum(items, /):
    # Shewchuk's method. The sum so far is exactly that of some floats, in rising order, whose bits
    # do not overlap. There is at most one for each exponent.
    parts, count = np.empty(2100), 0
    infinities, non_finite = 0.0, 0.0
    for item in items:
        given = float(item)
        x, kept = given, 0
        for k in range(count):
            part = float(parts[k])
            error = rounding_error(x, part, x + part)
            x = x + part
            if error != 0:
                parts[kept] = error
                kept += 1
        parts[kept] = x
        count = kept + 1 if x != 0 else kept
        if not math.isfinite(x):
            if math.isfinite(given):
                raise OverflowError("intermediate overflow in fsum")
            infinities += given if math.isinf(given) else 0.0
            non_finite += given
            count = 0
    if math.isnan(infinities):
        raise ValueError("-inf + inf in fsum")
    return non_finite if non_finite != 0 else rounded_sum(parts, count)


def rounded_sum(parts, count):
    total, error = 0.0, 0.0
    while count > 0 and error == 0:
        count -= 1
        part = float(parts[count])
        error = rounding_error(total, part, total + part)
        total = total + part
    # What looked like a tie is none if the smaller parts lie on the side of the error.
    if count > 0 and (error > 0) == (float(parts[count - 1]) > 0):
        beyond = total + 2 * error
        total = beyond if beyond - total == 2 * error else total
    return total


def prod(items, total):
    for item in items:
        total = total * item
    return total


def hypot(*coordinates):
    if np._is_strict():
        return exact_hypot(coordinates)
    total = 0.0
    with np.errstate(all="ignore"):
        for x in coordinates:
            total = float(np.hypot(total, float(x)))
    return total


def exact_hypot(coordinates):
    sizes = [np.float64(abs(float(x))) for x in coordinates]
    if len(sizes) < 2:
        return float(sizes[0]) if sizes else 0.0
    with np.errstate(all="ignore"):
        largest = sizes[0]
        for size in sizes[1:]:
            largest = np.fmax(largest, size)
        shift = 2.0**-600 if largest > 2.0**500 else 2.0**600 if largest < 2.0**-500 else 1.0
        # The least power of two above the largest, by Rump's formula.
        spread = largest * shift * (2.0**52 + 1)
        unit = 2 * (spread - spread * (1 - 2.0**-53))
        scale = 1 / unit
        length = unit_length([size * shift * scale for size in sizes]) * unit / shift
        # Zeros and NaNs have only themselves to add.
        trivial = sum(sizes[1:], sizes[0])
    return float(largest if largest == math.inf else length if largest > 0 else trivial)


def unit_length(sizes):
    """Of a vector whose largest coordinate is in [0.5, 1). It rounds where CPython's does."""
    # The squares are added to 1, so that each is smaller than the total.
    state = 1.0, 0.0, 0.0
    for size in sizes:
        state = add_product(size, size, *state)
    root = np.sqrt(state[0] - 1 + (state[1] + state[2]))
    total, lost_in_products, lost_in_sums = add_product(-root, root, *state)
    return root + (total - 1 + (lost_in_products + lost_in_sums)) / (2 * root)


def add_product(a, b, total, lost_in_products, lost_in_sums):
    product = a * b
    after = total + product
    lost_in_products += product_error(a, b, product)
    return after, lost_in_products, lost_in_sums + ((total - after) + product)


def dist(p, q, /):
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    return hypot(*[float(a) - float(b) for a, b in zip(p, q)])


def isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0):
    a, b, rel_tol, abs_tol = float(a), float(b), float(rel_tol), float(abs_tol)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    gap = abs(a - b)
    near = gap <= rel_tol * abs(a) or gap <= rel_tol * abs(b) or gap <= abs_tol
    return a == b or (near and not math.isinf(a) and not math.isinf(b))


def modf(x, /):
    with np.errstate(all="ignore"):
        return tuple([float(part) for part in np.modf(float(x))])


def frexp(x, /):
    with np.errstate(all="ignore"):
        mantissa, exponent = np.frexp(float(x))
    return float(mantissa), int(exponent)


def ldexp(x, i, /):
    with np.errstate(all="ignore"):
        result = float(np.ldexp(float(x), np._index(i)))
    if math.isinf(result) and math.isfinite(x):
        raise OverflowError("math range error")
    return result


def round_to(x, digits):
    if not isinstance(x, float):
        return x + 0 if digits >= 0 else round_int(x + 0, 10 ** -np._index(digits))
    if not -22 <= digits <= 22:
        np._refuse("round() can be compiled for -22 to 22 digits, fixed when compiling; use np.round")
    scale = float(np.array(POWERS_OF_TEN)[digits if digits >= 0 else -digits])
    return round_to_multiple(x, scale) if digits < 0 else round_to_fraction(x, scale)


POWERS_OF_TEN = (1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
                 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22)


def round_int(n, unit):
    count, rest = divmod(n, unit)
    return (count + (2 * rest + count % 2 > unit)) * unit


def round_to_multiple(x, unit):
    if not math.isfinite(x):
        return x
    # The remainder is exact, and so is what it lacks of a unit once it is half of one.
    size = abs(x)
    rest = size % unit
    up = 2 * rest > unit or (2 * rest == unit and size % (2 * unit) > unit)
    return math.copysign(size + (unit - rest) if up else size - rest, x)


def round_to_fraction(x, scale):
    product = x * scale
    if not abs(product) < 2.0**53:
        return x
    nearest, half = float(np.rint(product)), float(np.floor(product)) + 0.5
    if product == half and abs(half) < 2.0**52:
        # The product was rounded, perhaps onto the tie.
        excess = product_error(x, scale, product)
        nearest = nearest if excess == 0 else half + math.copysign(0.5, excess)
    return math.copysign(nearest / scale, x)


def as_int(n):
    return n + 0 if isinstance(n, int) else int(n) if isinstance(n, np.integer) else np._index(n)


def lcm(*integers):
    result = 1
    for n in integers:
        result = abs(result // math.gcd(result, n) * as_int(n)) if result != 0 else 0
    return result


def bit_length(n):
    n, bits = abs(n), 0
    while n > 0:
        n, bits = n >> 1, bits + 1
    return bits


def factorial(n, /):
    n = as_int(n)
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    return prod(range(1, n + 1), 1)


def perm(n, k=None, /):
    if k is None:
        return factorial(n)
    n, k = as_int(n), as_int(k)
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    result = 1 if k <= n else 0
    for j in range(k if k <= n else 0):
        result = result * (n - j)
    return result


def comb(n, k, /):
    n, k = as_int(n), as_int(k)
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    result = 1 if k <= n else 0
    for j in range(1, (k if k < n - k else n - k) + 1):
        result = result * (n + 1 - j) // j
    return result


def isqrt(n, /):
    n = as_int(n)
    if n > 9223372036854775807:
        # Newton's method, from above.
        root = 1 << (bit_length(n) + 1) // 2
        while n // root < root:
            root = (root + n // root) // 2
        return root
    return small_isqrt(np._index(n))


def small_isqrt(n):
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root
)";
}

std::string_view complex_math() {
  return R"(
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


def isnan(z, /): return math.isnan(complex(z).real) or math.isnan(complex(z).imag)
def isinf(z, /): return math.isinf(complex(z).real) or math.isinf(complex(z).imag)
def isfinite(z, /): return math.isfinite(complex(z).real) and math.isfinite(complex(z).imag)
def phase(z, /): return math.atan2(complex(z).imag, complex(z).real)
def polar(z, /): return abs(complex(z)), phase(z)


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


def log10(z, /):
    natural = log(z)
    return complex(natural.real / 2.302585092994046, natural.imag / 2.302585092994046)


def _reduced(x):
    """An exponent that is nearer to 0 if it is large, and the factor that makes up for that."""
    return (x - math.copysign(1.0, x), e) if abs(x) > _LARGE_EXPONENT else (x, 1.0)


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


def sinh(z, /): return _hyperbolic(complex(z), np.sinh, math.sinh, math.cosh)
def cosh(z, /): return _hyperbolic(complex(z), np.cosh, math.cosh, math.sinh)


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


def _times_i(z): return complex(-z.imag, z.real)
def _over_i(z): return complex(z.imag, -z.real)
def sin(z, /): return _over_i(sinh(_times_i(complex(z))))
def cos(z, /): return cosh(_times_i(complex(z)))
def tan(z, /): return _over_i(tanh(_times_i(complex(z))))


def rect(r, phi, /):
    r, phi = float(r), float(phi)
    if phi == 0:
        return complex(r, phi * math.copysign(1.0, r) if r == r else 0.0)
    if not math.isfinite(phi) and not abs(r) > 0:
        return complex(abs(r), abs(r))
    if math.isinf(r) and math.isnan(phi):
        return complex(inf, nan)
    return complex(r * math.cos(phi), r * math.sin(phi))
)";
}

}  // namespace triode::python
