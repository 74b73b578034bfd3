"""The distributions that a Generator and a RandomState have in common."""

import numpy as np


def _as_installed(name):
    """The routine that draws as the running NumPy does, where NumPy has changed its stream."""
    if _has_host() and name in _ask_host("numpy.random.changed_streams").split(" "):
        return "earlier_" + name
    return name


class _Distributions:
    """An instance has `_state`, and `_is_legacy` if it is a RandomState."""

    def _count(self, name, size, *parameters):
        return _draw(self._state, name, size, *parameters, dtype=np.int64)

    def _shifted(self, name, size, loc, scale):
        return _scaled(self._state, name, size, _real(loc), _not_negative(scale, "scale"))

    def uniform(self, low=0.0, high=1.0, size=None):
        low = _real(low)
        with np.errstate(all="ignore"):
            width = _real(high) - low
        if not np.all(np.isfinite(width)):
            raise OverflowError("Range exceeds valid bounds")
        if not self._is_legacy:
            _not_negative(width, "high - low")
        return _scaled(self._state, "uniform", size, low, width)

    def normal(self, loc=0.0, scale=1.0, size=None):
        return self._shifted("normal", size, loc, scale)

    def laplace(self, loc=0.0, scale=1.0, size=None):
        return self._shifted("laplace", size, loc, scale)

    def gumbel(self, loc=0.0, scale=1.0, size=None):
        return self._shifted("gumbel", size, loc, scale)

    def logistic(self, loc=0.0, scale=1.0, size=None):
        return self._shifted("logistic", size, loc, scale)

    def exponential(self, scale=1.0, size=None):
        return _scaled(self._state, "exponential", size, None, _not_negative(scale, "scale"))

    def rayleigh(self, scale=1.0, size=None):
        return _scaled(self._state, "rayleigh", size, None, _not_negative(scale, "scale"))

    def gamma(self, shape, scale=1.0, size=None):
        shape, scale = _not_negative(shape, "shape"), _not_negative(scale, "scale")
        return _scaled(self._state, "gamma", size, None, scale, shape)

    def lognormal(self, mean=0.0, sigma=1.0, size=None):
        if np._is_differentiated():
            return _as_asked(np.exp(self.normal(mean, _not_negative(sigma, "sigma"), size)), size)
        return _draw(self._state, "lognormal", size, _real(mean), _not_negative(sigma, "sigma"))

    def beta(self, a, b, size=None):
        return _draw(self._state, "beta", size, _positive(a, "a"), _positive(b, "b"))

    def chisquare(self, df, size=None):
        return self.noncentral_chisquare(df, 0.0, size)

    def noncentral_chisquare(self, df, nonc, size=None):
        df, nonc = _positive(df, "df"), _not_negative(nonc, "nonc")
        return _draw(self._state, "chi_square", size, df, nonc)

    def f(self, dfnum, dfden, size=None):
        return self.noncentral_f(dfnum, dfden, 0.0, size)

    def noncentral_f(self, dfnum, dfden, nonc, size=None):
        upper, lower = _positive(dfnum, "dfnum"), _positive(dfden, "dfden")
        return _draw(self._state, "fisher", size, upper, lower, _not_negative(nonc, "nonc"))

    def standard_cauchy(self, size=None):
        return _draw(self._state, "cauchy", size)

    def standard_t(self, df, size=None):
        return _draw(self._state, "student", size, _positive(df, "df"))

    def vonmises(self, mu, kappa, size=None):
        return _draw(self._state, "von_mises", size, _real(mu), _not_negative(kappa, "kappa"))

    def pareto(self, a, size=None):
        return _draw(self._state, "pareto", size, _positive(a, "a"))

    def weibull(self, a, size=None):
        return _draw(self._state, "weibull", size, _not_negative(a, "a"))

    def power(self, a, size=None):
        return _draw(self._state, "power", size, _positive(a, "a"))

    def wald(self, mean, scale, size=None):
        return _draw(self._state, "wald", size, _positive(mean, "mean"), _positive(scale, "scale"))

    def triangular(self, left, mode, right, size=None):
        left, mode, right = _real(left), _real(mode), _real(right)
        _forbid(left > mode, "left > mode")
        _forbid(mode > right, "mode > right")
        _forbid(left == right, "left == right")
        return _draw(self._state, "triangular", size, left, mode, right)

    def binomial(self, n, p, size=None):
        name = "binomial" if self._is_legacy else _as_installed("binomial")
        return self._count(name, size, _counted(n, "n"), _chance(p, "p"))

    def negative_binomial(self, n, p, size=None):
        n, p = _positive(n, "n"), _chance(p, "p")
        if not self._is_legacy:
            with np.errstate(all="ignore"):
                is_safe = (1 - p) / p * (n + 10 * np.sqrt(n)) <= _MOST_POISSON_MEAN
            _forbid(~is_safe, "n too large or p too small")
        return self._count("negative_binomial", size, n, p)

    def poisson(self, lam=1.0, size=None):
        lam = _real(lam)
        _forbid(~(lam >= 0), "lam < 0 or lam is NaN")
        _forbid(lam > _MOST_POISSON_MEAN, "lam value too large")
        return self._count("poisson", size, lam)

    def zipf(self, a, size=None):
        _forbid(~(_real(a) > 1), "a <= 1 or a is NaN")
        return self._count(_as_installed("zipf"), size, _real(a))

    def geometric(self, p, size=None):
        return self._count("geometric", size, _positive(_chance(p, "p"), "p"))

    def logseries(self, p, size=None):
        p = _chance(p, "p")
        _forbid(p == 1, "p < 0, p >= 1 or p is NaN")
        return self._count("logarithmic", size, p)

    def hypergeometric(self, ngood, nbad, nsample, size=None):
        good, bad = _counted(ngood, "ngood"), _counted(nbad, "nbad")
        taken = _counted(nsample, "nsample", 1 if self._is_legacy else 0)
        if not self._is_legacy:
            _forbid((good >= 10**9) | (bad >= 10**9), "ngood and nbad must be less than 1000000000")
        _forbid(good + bad < taken, "ngood + nbad < nsample")
        return self._count("hypergeometric", size, good, bad, taken)

    def multinomial(self, n, pvals, size=None):
        trials, chances = _counted(n, "n"), _chance(pvals, "pvals")
        if self._is_legacy and (np.ndim(trials) > 0 or np.ndim(chances) == 0):
            raise TypeError("n must be a number, and pvals a 1-d sequence")
        if self._is_legacy and chances.ndim > 1:
            raise ValueError("object too deep for desired array")
        if not self._is_legacy and (np.ndim(chances) == 0 or chances.shape[-1] == 0):
            raise ValueError("pvals must have a last dimension that is not empty")
        for row in np.ndindex(chances.shape[:-1]):
            _forbid(_kahan_sum(chances[row][:-1]) > 1 + 1e-12, "sum(pvals[:-1]) > 1.0")
        shape = _shape_for(size, (trials, np.empty(chances.shape[:-1])))
        counts = np.empty((*shape, chances.shape[-1]), np.int64)
        trials, chances = np.broadcast_to(trials, shape), np.broadcast_to(chances, counts.shape)
        name = _as_installed("multinomial")
        return _fill(self._state, name, counts, trials, chances)

    def dirichlet(self, alpha, size=None):
        weights = _real(alpha)
        if np.ndim(weights) == 0:
            raise TypeError("alpha has no len()")
        if weights.ndim != 1:
            raise ValueError("object too deep for desired array")
        _forbid(weights <= 0 if self._is_legacy else weights < 0, "alpha <= 0")
        shares = np.empty((*_shape_for(size, ()), len(weights)))
        return _fill(self._state, "dirichlet", shares, weights)

    def _multivariate_normal(self, mean, cov, size, check_valid, tol, method):
        mean, cov = np.asarray(mean), _real(cov)
        if mean.ndim != 1:
            raise ValueError("mean must be 1 dimensional")
        if np.ndim(cov) != 2 or cov.shape != (len(mean), len(mean)):
            raise ValueError("cov must be square, and as long as mean")
        z = _draw(self._state, "normal", (*_shape_for(size, ()), len(mean)))
        if method == "cholesky":
            return mean + z @ np.linalg.cholesky(cov).T
        if method == "svd":
            left, values, right = np.linalg.svd(cov)
            is_valid = np.allclose((right.T * values) @ right, cov, rtol=tol, atol=tol)
            axes = right if self._is_legacy else left.T
        else:
            values, vectors = np.linalg.eigh(cov)
            is_valid, axes = not np.any(values < -tol), vectors.T
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError("check_valid must equal 'warn', 'raise', or 'ignore'")
        if check_valid == "raise" and not is_valid:
            raise ValueError("covariance is not symmetric positive-semidefinite.")
        return mean + z @ (np.sqrt(np.abs(values))[:, None] * axes)
