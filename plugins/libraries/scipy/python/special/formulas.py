"""The functions that are short formulas of the elementary ones."""

import numpy as np


def _logit(p):
    centred = 2 * (p - 0.5)
    is_central = (p >= 0.3) & (p <= 0.65)
    return np._where(is_central, np.log1p(centred) - np.log1p(-centred), np.log(p / (1 - p)))


def _softplus(x):
    value = np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))
    return np._with_slope_of(value, lambda: np.logaddexp(0, x))


def _times(x, logarithm, y):
    value = np._where((x == 0) & (y == y), 0.0, x * logarithm)
    return np._with_slope_of(value, lambda: x * logarithm)


def _entr(x):
    return np._where(x < 0, -np.inf, np._where(x == 0, 0.0, -x * np.log(x)))


def _divergence(x, y, inside, at_zero):
    edge = np._where((x == 0) & (y >= 0), at_zero, np.inf)
    return np._where((x != x) | (y != y), np.nan, np._where((x > 0) & (y > 0), inside, edge))


def _rel_entr(x, y):
    ratio = x / y
    is_tame = (ratio > np.finfo(np.float64).tiny) & (ratio < np.inf)
    far = np._where(is_tame, np.log(ratio), np.log(x) - np.log(y))
    return _divergence(
        x, y, x * np._where((ratio > 0.5) & (ratio < 2), np.log1p((x - y) / y), far), 0.0
    )


def _huber(delta, r):
    loss = np._where(abs(r) <= delta, 0.5 * r * r, delta * (abs(r) - 0.5 * delta))
    return np._where(delta < 0, np.inf, loss)


def _exprel(x):
    value = np._where(abs(x) < 2.0**-52, 1.0, np._where(x > 717, np.inf, np.expm1(x) / x))

    def smooth():
        series = 1.0
        for k in (10, 9, 8, 7, 6, 5, 4, 3, 2):
            series = 1 + series * x / k
        return np._where(abs(x) < 0.05, series, value)

    return np._with_slope_of(value, smooth)


expit = _unary(lambda x: 1 / (1 + np.exp(-x)))
logit = _unary(_logit)
log_expit = _unary(lambda x: -_softplus(-x))
xlogy = _binary(lambda x, y: _times(x, np.log(y), y))
xlog1py = _binary(lambda x, y: _times(x, np.log1p(y), y))
entr = _unary(_entr)
rel_entr = _binary(_rel_entr)
kl_div = _binary(lambda x, y: _divergence(x, y, x * np.log(x / y) - x + y, y))
huber = _binary(_huber)
exprel = _unary(_exprel)
cbrt = _unary(np.cbrt)
exp2 = _unary(np.exp2)
exp10 = _unary(lambda x: np.power(10.0, x))
expm1 = _unary(np.expm1)
log1p = _unary(np.log1p)
cosm1 = _unary(lambda x: -2 * np.sin(x / 2) ** 2)


def softplus(x):
    return np.logaddexp(0, x)


def softmax(x, axis=None):
    x = np.asarray(x)
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)


def log_softmax(x, axis=None):
    x = np.asarray(x)
    largest = np.max(x, axis=axis, keepdims=True)
    shifted = x - np.where(np.isfinite(largest), largest, 0)
    with np.errstate(divide="ignore"):
        return shifted - np.log(np.sum(np.exp(shifted), axis=axis, keepdims=True))


def logsumexp(a, axis=None, b=None, keepdims=False, return_sign=False):
    """The largest terms are kept apart, so that the rest keep their digits beside them."""
    a = np.atleast_1d(a)
    np._require_real(a)
    dtype = np.result_type(a, 1.0) if b is None else np.result_type(a, np._operand(b), 1.0)
    with np.errstate(all="ignore"):
        weights = dtype.type(1) if b is None else np.asarray(b).astype(dtype)
        given = a.astype(dtype, copy=False)
        a = given if b is None else np.where(weights == 0, -np.inf, given)
        largest = np.max(a, axis=axis, keepdims=True, initial=-np.inf)
        leading = np.sum(np.where(a == largest, weights, 0), axis=axis, keepdims=True)
        others = np.where(a == largest, 0, weights * np.exp(a - largest))
        rest = np.sum(others, axis=axis, keepdims=True)
        share = rest / leading
        size = np.log(abs(leading)) + np.log1p(np.where(share < -1, -share - 2, share))
        size = largest + np.where(leading == 0, np.log(abs(rest)), size)
        shift = np._frozen(largest)
        terms = lambda: np.sum(weights * np.exp(given - shift), axis=axis, keepdims=True)
        size = np._with_slope_of(size, lambda: np.log(abs(terms())))
        sign = np.where(largest == -np.inf, 0, np.sign(leading + rest))
        parts = (size, sign) if return_sign else (np.where(sign < 0, np.nan, size),)
    parts = [part if keepdims else np._scalar(np.squeeze(part, axis)) for part in parts]
    return tuple(parts) if return_sign else parts[0]
