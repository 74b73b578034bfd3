"""The module scipy.stats. The methods of `norm` itself are in norm.py."""

import numpy as np
import scipy


class _Normal:
    _stands_for = "frozen normal distribution"

    def __init__(self, loc, scale):
        self._parameters = loc, scale

    @staticmethod
    def _from_host(frozen):
        return _Normal(*_ask_host("scipy.stats.normal_parameters", frozen))

    def pdf(self, x):
        return scipy.stats.norm.pdf(x, *self._parameters)

    def logpdf(self, x):
        return scipy.stats.norm.logpdf(x, *self._parameters)

    def cdf(self, x):
        return scipy.stats.norm.cdf(x, *self._parameters)

    def logcdf(self, x):
        return scipy.stats.norm.logcdf(x, *self._parameters)

    def sf(self, x):
        return scipy.stats.norm.sf(x, *self._parameters)

    def logsf(self, x):
        return scipy.stats.norm.logsf(x, *self._parameters)

    def ppf(self, q):
        return scipy.stats.norm.ppf(q, *self._parameters)

    def isf(self, q):
        return scipy.stats.norm.isf(q, *self._parameters)

    def interval(self, confidence):
        return scipy.stats.norm.interval(confidence, *self._parameters)


def norm(loc=0, scale=1):
    return _Normal(loc, scale)


def rankdata(a, method="average"):
    values = np.ravel(a)
    ordered = np.sort(values)
    first = np.searchsorted(ordered, values, "left") + 1
    last = np.searchsorted(ordered, values, "right")
    if method not in ("average", "min", "max") or values.dtype not in (np.float64, np.int64):
        np._refuse("rankdata can be compiled for 'average', 'min' and 'max', of float64 or int64")
    ranks = (first + last) / 2 if method == "average" else first if method == "min" else last
    return np.where(np.any(values != values), np.nan, ranks)
