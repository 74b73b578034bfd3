"""Python's own numbers, its numeric built-ins and the math module."""

import cmath
import math
import warnings

import numpy as np
from examples import agrees, raising

INTS = ((7, 2), (-7, 2), (7, -2), (0, 3), (5, 0))
FLOATS = ((7.5, 2.0), (-7.5, 2.0), (1.0, 0.0), (7, -2.5), (True, True))


@agrees(
    *INTS[:4],
    raising(ZeroDivisionError, 5, 0),
    *FLOATS[:2],
    raising(ZeroDivisionError, 1.0, 0.0),
    *FLOATS[3:],
    cpu=True,
)
def test_division(a, b):
    return a / b, a // b, a % b, divmod(a, b)


@agrees(
    *INTS,
    raising(ZeroDivisionError, 0, -1),
    (2.0, -2),
    raising(ZeroDivisionError, 0.0, -1.0),
    (-8.0, 3.0),
    (1j, 2),
)
def test_power(a, b):
    return a**b


@agrees(
    *INTS[:2],
    raising(ValueError, 7, -2),
    *INTS[3:],
    (True, False),
    (-1, 70),
    raising(TypeError, 1.0, 1),
)
def test_bits(a, b):
    return a & b, a | b, a ^ b, a >> b, 3 << (b % 8), -a, +b


@agrees(*INTS, *FLOATS, (math.nan, math.nan), (1j, 1j), (0j, 1j))
def test_equality(a, b):
    return a == b, a != b, not a


@agrees(*INTS, *FLOATS, (math.nan, 1.0), (1.0, math.nan), raising(TypeError, 1j, 1j))
def test_order(a, b):
    return a < b, a >= b, float(min(a, b)), float(max(a, b))


@agrees(
    2.5,
    3.5,
    -2.5,
    -0.4,
    7,
    True,
    np.float32(1.5),
    np.int8(-3),
    raising(ValueError, math.nan),
    raising(OverflowError, math.inf),
    raising(TypeError, 1j),
)
def test_conversions(x):
    return abs(x), bool(x), complex(x), float(x), int(x), round(x), math.floor(x), math.ceil(x)


@agrees(
    0.25,
    raising(ValueError, 0.0),
    raising(ValueError, -1.0),
    raising(OverflowError, 1000.0),
    math.nan,
    2,
    np.float32(0.5),
)
def test_math(x):
    return math.sqrt(x), math.log(x), math.exp(x), math.log(8, 2), math.isnan(x), math.hypot(x, 2)


@agrees((12, 18), (0, -4))
def test_integer_math(a, b):
    return math.gcd(a, b), math.prod((a, b, 2)), sum([a, b], 1), pow(a, 2)


@agrees((0, 9, 2), (9, 0, -4), (3, 3, 1), (5, 0, 1), raising(ValueError, 0, 5, 0))
def test_ranges(start, stop, step):
    steps = range(start, stop, step)
    return len(steps), sum(steps), 4 in steps, bool(steps)


@agrees((0, 9, 2), (9, 0, -4), raising(IndexError, 3, 3, 1))
def test_indexing_a_range(start, stop, step):
    return range(start, stop, step)[-1]


@agrees(np.ones(2, np.float32), np.ones(2, np.int8))
def test_python_numbers_stay_weak_through_joins(x):
    scale = 2
    for _ in x:
        scale = scale + 1
    return x * scale, x[0] * (0.5 if x[0] > 0 else 1.5)


@agrees(1, 1.0, True, np.float64(1), np.int32(1), np.ones(1), None, "é", ((1,),))
def test_isinstance(x):
    kinds = (int, float, bool, np.ndarray, np.integer, (str, tuple))
    return [isinstance(x, kind) for kind in kinds], x is None, len("é")


@agrees(np.ones(1), np.ones(1, np.float32))
def test_a_dtype_is_not_its_scalar_type(x):
    return x.dtype is np.float64, x.dtype.type is np.float64, x.dtype is not np.dtype(np.float64)


@agrees(())
def test_floats_from_strings():
    return float("-inf"), float("+inf"), float("nan"), float("1e-3")


@agrees(2.675, 0.125, -0.0004, 1e300, 0.285, 1.005, 1234.56785, 5e-13, 7, math.inf)
def test_round_to_digits(x):
    return round(x, 0), round(x, 2), round(x, 4), round(x, 12)


@agrees(0, 1, 12, 20, raising(ValueError, -1))
def test_counting(n):
    return math.factorial(n), math.comb(3 * n, n), math.comb(n, 13), math.isqrt(n), n.bit_length()


@agrees((1.0, 1 + 1e-10), (3.0, 4.0), (math.inf, math.inf), (math.inf, 1.0))
def test_distances(a, b):
    return (
        math.isclose(a, b),
        math.isclose(a, b, abs_tol=1),
        math.hypot(a, b, 2),
        math.dist((a, 1), (0, b)),
    )


@agrees(-4.0, 1 + 2j, raising(ValueError, 0j), raising(OverflowError, 800.0))
def test_cmath(z):
    return cmath.sqrt(z), cmath.polar(z), cmath.rect(2, cmath.pi / 3), cmath.exp(z), cmath.log(z)


@agrees((2.5, 6), (-0.0, 0), raising(OverflowError, 1e300, 2000), (-3e-320, -4))
def test_parts_of_numbers(x, n):
    warnings.warn("not reproduced", RuntimeWarning, stacklevel=1)
    return math.modf(x), math.frexp(x), math.lcm(n, 4, -10), math.ldexp(x, n)


@agrees(200_000, cpu=True)
def test_hashes_of_an_index_wrap(n):
    a = np.arange(n)
    square, linear = a * a * 1103515245 + 12345, a * 4000000 // 3 * 4000000 * 100
    return (
        square % 5,
        a * a * 2654435762 // 2,
        a * a * a * a * 3 % 3,
        linear % 5,
        abs(square),
        square < 0,
    )


@agrees(np.array([3e9 + 5, -3e9, 70000.5]), cpu=True)
def test_floats_beyond_a_narrow_integer(x):
    return x.astype(np.int16), x.astype(np.uint8)


@agrees(np.array([complex(math.inf, math.inf), 0j, 3 + 4j, 4 - 3j]), cpu=True)
def test_complex_quotients(z):
    return np.isnan((1 + 1j) / z), (1 + 1j) / z[2:]


@agrees(np.array([-0.0, 0.0]), cpu=True)
def test_powers_of_a_negative_zero(x):
    return np.signbit(x**1.5), np.signbit(x**-0.5), np.signbit(x**0.5)


@agrees(
    raising(OverflowError, 200.0, 1.0),
    raising(ValueError, 0.0, 1.0),
    raising(ValueError, -2.0, 1.0),
    raising(ValueError, 2.5, 0.0),
    raising(OverflowError, 2.5, 1e-320),
    raising(OverflowError, 2.5, -1e-320),
    (2.5, 2.0),
)
def test_poles_and_overflows(x, y):
    return math.gamma(x), math.lgamma(x), math.pow(y, -1.0)
