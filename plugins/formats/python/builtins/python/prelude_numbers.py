"""The parts of the prelude that calculate. They give CPython's bits and its errors."""

import math

import numpy as np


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
    infinities, non_finite, plain = 0.0, 0.0, 0.0
    for item in items:
        given = float(item)
        plain += given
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
    total = non_finite if non_finite != 0 else rounded_sum(parts, count)
    return np._with_slope_of(total, lambda: plain)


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
        return np._with_slope_of(exact_hypot(coordinates), lambda: plain_hypot(coordinates))
    return plain_hypot(coordinates)


def plain_hypot(coordinates):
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
        np._refuse(
            "round() can be compiled for -22 to 22 digits, fixed when compiling; use np.round"
        )
    scale = float(np.array(POWERS_OF_TEN)[digits if digits >= 0 else -digits])
    return round_to_multiple(x, scale) if digits < 0 else round_to_fraction(x, scale)


POWERS_OF_TEN = (
    1e0,
    1e1,
    1e2,
    1e3,
    1e4,
    1e5,
    1e6,
    1e7,
    1e8,
    1e9,
    1e10,
    1e11,
    1e12,
    1e13,
    1e14,
    1e15,
    1e16,
    1e17,
    1e18,
    1e19,
    1e20,
    1e21,
    1e22,
)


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
