"""The methods of scipy.stats.norm."""

import math

import numpy as np
from scipy import special


def _finished(values, scale):
    return np._scalar(np._arranged(np.asarray(np._where(scale > 0, values, np.nan))))


def _of_standard_score(function, x, loc, scale):
    x, loc, scale = np.asarray(x), np.asarray(loc), np.asarray(scale)
    with np.errstate(all="ignore"):
        score = np.asarray((x - loc) / scale).astype(np.promote_types(x.dtype, np.float64))
        np._require_real(score)
        return _finished(function(np._scalar(score), scale), scale)


def pdf(x, loc=0, scale=1):
    density = lambda z, width: np.exp(-(z**2) / 2.0) / math.sqrt(math.tau) / width
    return _of_standard_score(density, x, loc, scale)


def logpdf(x, loc=0, scale=1):
    level = math.log(math.sqrt(math.tau))
    return _of_standard_score(lambda z, width: -(z**2) / 2.0 - level - np.log(width), x, loc, scale)


def cdf(x, loc=0, scale=1):
    return _of_standard_score(lambda z, _: special.ndtr(z), x, loc, scale)


def sf(x, loc=0, scale=1):
    return _of_standard_score(lambda z, _: special.ndtr(-z), x, loc, scale)


def logcdf(x, loc=0, scale=1):
    return _of_standard_score(lambda z, _: special.log_ndtr(z), x, loc, scale)


def logsf(x, loc=0, scale=1):
    return _of_standard_score(lambda z, _: special.log_ndtr(-z), x, loc, scale)


def _quantile(sign, q, loc, scale):
    q, loc, scale = np.asarray(q), np.asarray(loc), np.asarray(scale)
    with np.errstate(all="ignore"):
        return _finished(np.float64(sign * special.ndtri(q) * scale + loc), scale)


def ppf(q, loc=0, scale=1):
    return _quantile(1, q, loc, scale)


def isf(q, loc=0, scale=1):
    return _quantile(-1, q, loc, scale)


def interval(confidence, loc=0, scale=1):
    share = np.asarray(confidence)
    if np.any((share > 1) | (share < 0)):
        raise ValueError("alpha must be between 0 and 1 inclusive")
    return ppf((1.0 - share) / 2, loc, scale), ppf((1.0 + share) / 2, loc, scale)


def rvs(loc=0, scale=1, size=None, random_state=None):
    loc, scale = np.asarray(loc), np.asarray(scale)
    shape = np.random._shape_for(size, (loc, scale))
    if not np.all(scale >= 0):
        raise ValueError("Domain error in arguments.")
    if np.all(scale == 0):
        return np._scalar(loc * np.ones(shape))
    source = np.random if random_state is None else random_state
    source = np.random.RandomState(source) if isinstance(source, (int, np.integer)) else source
    return np._scalar(source.standard_normal(shape) * scale + loc)
