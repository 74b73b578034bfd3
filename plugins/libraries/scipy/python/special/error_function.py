"""The error function and its relatives, without branches, so that they vectorise and run on a GPU.

Each polynomial is a Chebyshev interpolant, computed to 60 digits, with its highest power first.
"""

import math

import numpy as np

# erf(x) / x as a function of x * x, for |x| <= 0.75.
_NEAR = (
    1.1472499701094691e-08, -1.5940066854661717e-07, 1.643068417974155e-06,
    -1.4924196305569617e-05, 0.00012055289567541706, -0.0008548326188759752,
    0.005223977615420539, -0.026866170644428485, 0.11283791670952596,
    -0.37612638903183715, 1.1283791670955126,
)  # fmt: skip

# (x + 1/2) * erfcx(x) as a function of (x - 3.75) / (x + 3.75), for x >= 0. The change of variable
# is that of Shepherd and Laframboise (1981).
_FAR = (
    2.217479535004814e-10, 1.5551553599195826e-10, -2.64214348981571e-09,
    -1.8717840168172915e-09, 1.9482726274492983e-08, 1.1630956638348283e-08,
    -1.295534843898329e-07, -2.8607986279954937e-08, 8.76028985083159e-07,
    -4.867809507591331e-07, -5.722206219585861e-06, 1.1192120157112218e-05,
    2.5824605695351427e-05, -0.00014507704048976355, 0.00014685681714250406,
    0.0008778129265008629, -0.004873289776252122, 0.014181138709470333,
    -0.029346699295106183, 0.04615216058018938, -0.054401965070858926,
    0.04113836924507258, 0.0017927077427318874, -0.07012029929277348,
    0.6187563154189137,
)  # fmt: skip


def _polynomial(coefficients, x):
    """The even and the odd terms of an odd number, in two chains that run side by side."""
    square, even, odd = x * x, coefficients[0], coefficients[1]
    for coefficient in coefficients[2::2]:
        even = even * square + coefficient
    for coefficient in coefficients[3::2]:
        odd = odd * square + coefficient
    return even + odd * x


def _near_erf(x):
    return x * _polynomial(_NEAR, x * x)


def _scaled_tail(size):
    return _polynomial(_FAR, 1 - 7.5 / (size + 3.75)) / (size + 0.5)


def _exp_of_square(size, sign):
    """The square of the leading 25 bits is exact, and the rest is small."""
    size = np._where(size > 28, 28.0, size)
    head = np.floor(size * 2.0**20) * 2.0**-20
    rest = sign * (size - head) * (size + head)
    return np.exp(sign * head * head) * (1 + rest * (1 + rest * (0.5 + rest * (1 / 6))))


def _tail(size):
    return _exp_of_square(size, -1) * _scaled_tail(size)


def _erf(x):
    return np._where(abs(x) < 0.75, _near_erf(x), np.copysign(1 - _tail(abs(x)), x))


def _erfc(x):
    tail = _tail(abs(x))
    return np._where(abs(x) < 0.5, 1 - _near_erf(x), np._where(x < 0, 2 - tail, tail))


def _size(x):
    """Unlike abs, it has a slope at zero: that of the formula for positive numbers."""
    return np._where(x < 0, -x, x)


def _erfcx(x):
    tail = _scaled_tail(_size(x))
    value = np._where(x < 0, 2 * _exp_of_square(_size(x), 1) - tail, tail)
    return np._with_slope_of(np._where(x == 0, 1.0, value), lambda: value)


def _ndtr(x):
    return 0.5 * _erfc(-x * math.sqrt(0.5))


def _log_ndtr(x):
    size = _size(x) * math.sqrt(0.5)
    half = 0.5 * _scaled_tail(size)
    return np._where(x < 0, np.log(half) - size * size, np.log1p(-half * _exp_of_square(size, -1)))


erf = _unary(_erf)
erfc = _unary(_erfc)
erfcx = _unary(_erfcx)
ndtr = _unary(_ndtr)
log_ndtr = _unary(_log_ndtr)
